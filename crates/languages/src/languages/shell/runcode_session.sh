# shellcheck shell=sh disable=SC2016,SC2034,SC2154
# Functions for a shell that reads its script from a pipe, a line for each step. `__runcode_dir` is set.
# The code is sourced from the top level, or `declare` and `set --` would not last. No descriptor is
# held open here, as the code may use any.

__runcode_busy='' __runcode_last=0 __runcode_pipe='' __runcode_flags='' __runcode_word=''

if [ -n "${ZSH_VERSION-}" ]; then
  __runcode_do() { builtin "$@"; }
else
  __runcode_do() { command "$@"; }
  # As after `bash -c`, and not the path of the pipe.
  [ -z "${BASH_VERSION-}" ] || BASH_ARGV0=bash
  __runcode_piped=${BASH_VERSION:+'${PIPESTATUS[*]}'}
  __runcode_trailer="__runcode_status=\$? __runcode_word=\$__runcode_given __runcode_pipe=$__runcode_piped"
fi

__runcode_reply() {
  __runcode_do [ -p "$__runcode_dir/runcode_replies" ] || exit 125
  {
    __runcode_do printf '%s\000%s\000' "$1" "$__runcode_last"
    __runcode_do pwd -P 2>/dev/null || :
    __runcode_do printf '\000%s\000' "${__runcode_value+=}${__runcode_value-}"
  } >|"$__runcode_dir/runcode_replies"
}

__runcode_return() { return "$1"; }

# Ends with the last statement's exit code, for the next one to see.
__runcode_begin() {
  unset __runcode_status __runcode_value __runcode_code __runcode_instead
  __runcode_reply started
  # Only now, or an interrupt could tear the reply.
  __runcode_busy=1
  return "$__runcode_last"
}

# Takes the exit code of `.`.
__runcode_end() {
  # zsh has a code of its own for any error in a sourced file.
  case ${ZSH_VERSION:+zsh}$1 in zsh126) set -- 1 ;; esac
  __runcode_busy='' __runcode_last=${__runcode_status-$1}
  # Under `set -a` a long `$_` would make the environment too large for any program.
  unset __runcode_given
  case $((${#__runcode_word} > 4096)) in 1) __runcode_word='' ;; esac
  case $__runcode_flags in *e*) set -e ;; esac
  __runcode_reply "done $- $__runcode_pipe"
  __runcode_flags='' __runcode_pipe=''
}

# Whether the shell has a function or a variable named $1. A variable that it started with counts
# only if it has changed, or if $2 is 1. `__runcode_initial` has what `set` printed at the start.
__runcode_has() {
  # A script's `cd` is not missing from a shell that has moved.
  case $1 in cd | pushd | "cd()" | "pushd()") set -- PWD 0 ;; esac
  if __runcode_do [ -n "${BASH_VERSION-}${ZSH_VERSION-}" ]; then
    if __runcode_do typeset -f -- "$1"; then return 0; fi
    case $1 in [0-9]* | *[!A-Za-z0-9_]*) return 1 ;; esac
    __runcode_do typeset -p -- "$1" || return 1
  else
    case $(command -V -- "$1") in "$1 is a"*" function"*) return 0 ;; esac
    case $1 in [0-9]* | *[!A-Za-z0-9_]*) return 1 ;; esac
    eval "command [ -n \"\${$1+set}\" ]" || return 1
  fi
  # From here $1 is how the variable's line begins, $3 a line break, and $4 all the lines.
  set -- "$1=" "$2" '
'
  set -- "$@" "$3$__runcode_initial$3"
  case $2$4 in 0*"$3$1"*) ;; *) return 0 ;; esac
  set -- "$1" "${4#*"$3$1"}" "$3"
  case $3$(set)$3 in *"$3$1${2%%"$3"*}$3"*) return 1 ;; esac
}

# Takes names, each after a 1 if the shell is known to have had it, and else a 0.
__runcode_names() {
  __runcode_answer=''
  for __runcode_name; do
    if __runcode_has "${__runcode_name#?}" "${__runcode_name%"${__runcode_name#?}"}"; then
      __runcode_answer=${__runcode_answer}1
    else
      __runcode_answer=${__runcode_answer}0
    fi
  done
  __runcode_reply "has $__runcode_answer"
  unset __runcode_answer __runcode_name
}

# Makes SIGINT and SIGALRM leave the code, however deep in it they come, and not the shell. One
# that comes just before the code has an empty file sourced instead.
__runcode_stay() {
  __runcode_skip='__runcode_instead=/dev/null __runcode_status=130'
  __runcode_leave='__runcode_flags=${__runcode_flags:-$-}; set +ex'
  if [ -n "${ZSH_VERSION-}" ]; then
    # It runs inside the signal's handler, where any builtin would write half-flushed output again.
    eval 'TRAPINT TRAPALRM() { '"$__runcode_skip"'; [[ -z $__runcode_busy ]] || { '"$__runcode_leave"'; return 130; }; }'
    return
  elif [ -n "${BASH_VERSION-}" ]; then
    # `return` leaves only one function, so it is done again before each command.
    __runcode_unwind='case ${FUNCNAME-}${BASH_SOURCE-} in __runcode_*|"$__runcode_dir/runcode_requests") trap - DEBUG ;; *) return 130 ;; esac'
    __runcode_leave="$__runcode_leave"'; trap "$__runcode_unwind" DEBUG'
  else
    # An error unwinds as far as `command`.
    __runcode_leave="$__runcode_leave"'; : "${__runcode_unset?}"'
  fi
  # shellcheck disable=SC2064
  trap "{ $__runcode_skip; case \$__runcode_busy in 1) $__runcode_leave ;; esac; } 2>/dev/null" INT ALRM
}
