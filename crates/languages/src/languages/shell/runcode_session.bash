# shellcheck shell=bash disable=SC1001,SC2016,SC2034,SC2124
# bash's versions of the functions in runcode_session.sh. Here a function can have any built-in's name,
# but in POSIX mode the special ones come first, and an assignment enters that mode.

__runcode_dialect=bash
# The definition of the code's own function `command`, while that function is set aside.
__runcode_theirs=''
# Make `$0` what it is after `bash -c`, and not the path of the pipe.
BASH_ARGV0=bash

__runcode_do() { \command "$@"; }

__runcode_return() {
  case $__runcode_shadowed in
    1) (POSIXLY_CORRECT=1 && \exit "$1") ;;
    *) \command return "$1" ;;
  esac
}

# Prints the code's `command`, if it has one, after the word `builtin` if it has that too.
__runcode_describe() {
  POSIXLY_CORRECT=1
  \trap - DEBUG ERR RETURN
  \unset -f declare printf
  \declare -F command || \return 0
  \declare -F builtin >&3 || \:
  \declare -f command >&3
  case $(\declare -Fx)$'\n' in *$'x command\n'*) \printf '%s\n' '\builtin export -f command' >&3 ;; esac
}

__runcode_set_aside() {
  # It goes through descriptor 3, as the code's traps may print.
  __runcode_found=$({ \__runcode_describe; } 3>&1 >/dev/null)
  case $__runcode_found in
    builtin*)
      __runcode_theirs=${__runcode_found#builtin}
      # The code has replaced `builtin` too, so only POSIX mode can reach `unset`. That is the last
      # resort, as leaving the mode resets a few of `shopt`'s options.
      if [[ -o posix ]]; then \unset -f command; else POSIXLY_CORRECT=1 && \unset -f command && \set +o posix; fi
      ;;
    ?*) __runcode_theirs=$__runcode_found && \builtin unset -f command ;;
  esac
  __runcode_shadowed=${__runcode_theirs:+1}
}

__runcode_put_back() {
  __runcode_found=$__runcode_theirs __runcode_theirs=''
  \command eval "$__runcode_found"
}

# Runs after the code, so that the code's last command is never the last of the sourced file. If
# that were an `exec`, bash 3.2 would mistake the `command .` around it for `command exec`.
__runcode_after() { __runcode_spare=''; }

# A DEBUG trap that unwinds the code after an interrupt. `return` leaves only one function, so the
# trap repeats it before each command. It also turns off `set -e`, in case that was the command
# about to run.
__runcode_unwind='case ${FUNCNAME-}${BASH_SOURCE-} in
  __runcode_* | "$__runcode_dir/runcode_requests") \command trap - DEBUG ;;
  *) case $- in *e*) __runcode_flags=e && \command set +e ;; esac; \command return 130 ;;
esac'

__runcode_stay() {
  __runcode_catch '\__runcode_set_aside; \command set +ex; \command trap "$__runcode_unwind" DEBUG'
}

__runcode_is_function() { [[ $1$__runcode_shadowed = command1 ]] || \command typeset -f -- "$1"; }
__runcode_is_variable() { \command typeset -p -- "$1"; }

__runcode_with_items() {
  [[ $(\command typeset -p -- "$1") =~ ^declare\ -[a-zA-Z]*[aA] ]] || \command return 1
  __runcode_items=()
  \command eval "for __runcode_key in \"\${!$1[@]}\"; do
    __runcode_items+=(\"\$__runcode_key\" \"\${$1[\$__runcode_key]}\")
  done"
  "$2" "${__runcode_items[@]}"
}

# The environment may have exported a function named `command`.
__runcode_set_aside
