# shellcheck shell=sh disable=SC1001,SC2016,SC2034,SC2154
# Functions for a shell that reads its script from a pipe, a line for each step. `__runcode_dir` is set.
# The code is sourced from the top level, or `declare` and `set --` would not last. No descriptor is
# held open here, as the code may use any.
#
# The code may give any name to a function or an alias. A backslash avoids aliases, and `__runcode_do`
# avoids functions by way of `command`, or in zsh `builtin`. If the code has a function of that very
# name, `__runcode_shadowed` is 1. bash and zsh then keep it aside for as long as the code is not running.

__runcode_busy='' __runcode_last=0 __runcode_pipe='' __runcode_flags='' __runcode_word=''
__runcode_shadowed='' __runcode_unsent=''
# The commands that every interrupt runs. If one comes just before the code starts, they make the
# shell source an empty file instead.
__runcode_skip='__runcode_instead=/dev/null __runcode_status=130'

# bash and zsh replace the functions between the two `---` lines with their own.
# ---

__runcode_dialect=posix

# Runs a built-in command. In a POSIX shell no function can have the name of a special one.
__runcode_do() {
  case $__runcode_shadowed$1 in
    1cd | 1eval | 1export | 1set | 1trap | 1unset) "$@" ;;
    1*) (\unset -f command && \command "$@") ;;
    *) \command "$@" ;;
  esac
}

__runcode_return() { \return "$1"; }

# Sets `__runcode_shadowed`. A POSIX shell can't print a function, so it stays where it is.
__runcode_set_aside() {
  case $(\unset -f type unalias && \unalias -a && \type command) in
    *function*) __runcode_shadowed=1 ;;
    *) __runcode_shadowed='' ;;
  esac
}

__runcode_put_back() { __runcode_spare=''; }

# Makes SIGINT and SIGALRM leave the code, however deep in it they come, and not the shell.
__runcode_stay() {
  # Expanding an unset variable is an error, which unwinds to the `command` that sourced the code.
  __runcode_catch '\set +ex; \: "${__runcode_unset?}"'
}

# Whether there is a function named $1, and whether there is a variable.
__runcode_is_function() {
  case $(\unset -f type && \type "$1") in
    "$1 is a"*" function"*) ;;
    *) \return 1 ;;
  esac
}
__runcode_is_variable() { \eval "\\__runcode_do [ -n \"\${$1+set}\" ]"; }

# If the variable $1 is an array, sets the parameters to its keys and values in turn, and runs $2.
__runcode_with_items() { \return 1; }

# ---

# Has SIGINT and SIGALRM run $1 while the code runs.
__runcode_catch() {
  __runcode_do trap "{ $__runcode_skip; case \$__runcode_busy in
    1) __runcode_flags=\${__runcode_flags:-\$-}; $1 ;;
  esac; } 2>/dev/null" INT ALRM
}

# A cleaner may have removed the pipe. The engine then makes another, and calls `__runcode_repeat`.
__runcode_reply() {
  __runcode_unsent=$1
  __runcode_do [ -p "${__runcode_dir:?}/runcode_replies" ] && {
    # If the pipe was removed just after the test above, the redirection has made a regular file.
    __runcode_do [ ! -f /dev/fd/1 ] && {
      __runcode_unsent=''
      __runcode_do printf '%s\000%s\000' "$1" "$__runcode_last"
      __runcode_do pwd -P || __runcode_spare=''
      __runcode_do printf '\000%s\000' "${__runcode_value+=}${__runcode_value-}"
    }
  } 2>/dev/null >|"$__runcode_dir/runcode_replies" || __runcode_spare=''
}

__runcode_repeat() {
  case $__runcode_unsent in ?*) __runcode_reply "$__runcode_unsent" ;; esac
}

# Prepares the shell of a session: records its first variables, and sets its traps.
__runcode_settle() {
  case $__runcode_dialect in bash) __runcode_do shopt -s expand_aliases ;; esac
  __runcode_initial=$(\__runcode_do set)
  __runcode_stay
}

# Starts a run. It returns the previous statement's exit code, so that the next one sees it in `$?`.
__runcode_begin() {
  __runcode_do unset __runcode_status __runcode_value __runcode_code __runcode_instead
  __runcode_reply started
  # Set this after the reply, so that an interrupt can't cut the reply short.
  __runcode_busy=1
  __runcode_return "$__runcode_last"
}

# Ends a run. $1 is the exit code of `.`, and $2 is 1 if the code may have defined a function that
# changes `__runcode_shadowed`.
__runcode_end() {
  __runcode_busy='' __runcode_last=${__runcode_status-$1}
  # zsh returns 126 for any error in a sourced file. Report 1, as the other shells do.
  case $__runcode_dialect${__runcode_status+set}$1 in zsh126) __runcode_last=1 ;; esac
  # Under `set -a` a long `$_` would make the environment too large for any program.
  case $((${#__runcode_word} > 4096)) in 1) __runcode_word='' ;; esac
  case $2 in 1) __runcode_set_aside ;; esac
  case $__runcode_flags in *e*) __runcode_do set -e ;; esac
  __runcode_reply "done $- $__runcode_shadowed $__runcode_pipe"
  __runcode_flags='' __runcode_pipe=''
}

# Whether the shell has a function or a variable named $1. A variable that it started with counts
# only if it has changed, or if $2 is 1. `__runcode_initial` has what `set` printed at the start.
__runcode_has() {
  case $1 in
    # A script's `cd` counts as done if this shell has changed its folder.
    cd | pushd | "cd()" | "pushd()") __runcode_has_variable PWD 0 ;;
    "" | [0-9]* | *[!A-Za-z0-9_]*) __runcode_is_function "$1" ;;
    *) __runcode_is_function "$1" || __runcode_has_variable "$1" "$2" ;;
  esac
}

__runcode_has_variable() {
  __runcode_is_variable "$1" && __runcode_differs "$1=" "$2" '
'
}

# Whether a variable has changed since the start. $1 is `NAME=`, $2 is as for `__runcode_has`, and
# $3 is a line break.
__runcode_differs() {
  __runcode_line=$3$__runcode_initial$3
  case $2$__runcode_line in
    0*"$3$1"*)
      __runcode_line=${__runcode_line#*"$3$1"}
      __runcode_line=$1${__runcode_line%%"$3"*}
      case $3$(\__runcode_do unset __runcode_line && \__runcode_do set)$3 in
        *"$3$__runcode_line$3"*) __runcode_return 1 ;;
      esac
      ;;
  esac
}

# Replies with which names the shell has. Each argument is a name, after a 1 if the shell is known
# to have had it, or else a 0.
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
  __runcode_do unset __runcode_answer __runcode_name __runcode_line
}

# Prints a variable or an array's item as a record of a look's answer: $1 is its name, $2 its value.
# `__runcode_count` counts them, and only those from `__runcode_from` up to `__runcode_to` are printed.
__runcode_part() {
  __runcode_count=$((__runcode_count + 1))
  case $((__runcode_count > __runcode_from && __runcode_count <= __runcode_to)) in
    1) __runcode_do printf '%s\037%s\037%s\037%.200s\037%s\036' "$1" "${3-string}" "${4-${#2}}" "$2" "${3+parts}" ;;
  esac
}

__runcode_items() {
  while __runcode_do [ $# -gt 1 ]; do
    __runcode_part "$1" "$2"
    \shift 2
  done
}

__runcode_array() { __runcode_part "$__runcode_name" "${__runcode_line#*=}" array $(($# / 2)); }

# Prints the variables that the code has set, from the lines of `set` on its input.
__runcode_variables() {
  while IFS='' __runcode_do read -r __runcode_line; do
    __runcode_name=${__runcode_line%%=*}
    case $__runcode_name in
      "$__runcode_line" | "" | [0-9_]* | *[!A-Za-z0-9_]* | BASH* | ZSH_* | zsh_* | TRY_BLOCK_* | EPOCH*) ;;
      COLUMNS | FUNCNAME | IFS | LINENO | PIPESTATUS | pipestatus | RANDOM | SECONDS | SHELLOPTS | TTYIDLE | status) ;;
      *)
        case "
$__runcode_initial
" in *"
$__runcode_line
"*) ;; *)
          __runcode_with_items "$__runcode_name" __runcode_array ||
            \eval "case \${$__runcode_name+set} in set) \\__runcode_part $__runcode_name \"\$$__runcode_name\" ;; esac"
          ;;
        esac
        ;;
    esac
  done
  __runcode_do printf '%s' "$__runcode_count"
}

# Prints the answer about the variable $1.
__runcode_variable() {
  case $1 in
    "" | [0-9]* | *[!A-Za-z0-9_]*) __runcode_do printf 'error\037a shell can only show a variable: give its name\036' ;;
    *)
      if __runcode_line=$(\__runcode_with_items "$1" __runcode_items && \__runcode_do printf '%s' "$__runcode_count"); then
        __runcode_counted array
      elif __runcode_is_variable "$1" >/dev/null; then
        \eval "__runcode_line=\$$1"
        __runcode_do printf 'parts\0370\0370\037string\037%s\037%.200s\036' "${#__runcode_line}" "$__runcode_line"
      else
        __runcode_do printf 'error\037there is no `%s`\036' "$1"
      fi
      ;;
  esac
}

# Prints an answer from `__runcode_line`, which has the records of its parts and then their total.
__runcode_counted() {
  __runcode_count=${__runcode_line##*[!0-9]}
  __runcode_do printf 'parts\037%s\0370\037%s\036%s' "$__runcode_count" "$1" "${__runcode_line%"$__runcode_count"}"
}

# Replies with the answer to a look: see src/look.rs. It takes an offset, a limit, and perhaps a variable's name.
__runcode_look() {
  __runcode_value=$(
    \__runcode_do set +eu
    __runcode_count=0 __runcode_from=$1 __runcode_to=$(($1 + $2))
    case $# in
      2) __runcode_line=$( (\__runcode_do unset __runcode_initial && \__runcode_do set) | \__runcode_variables) && \__runcode_counted '' ;;
      3) \__runcode_variable "$3" ;;
      *) \__runcode_variable '' ;;
    esac
  ) || __runcode_spare=''
  __runcode_reply "done"
  __runcode_do unset __runcode_value
}

# On another machine the replies travel in the output, between marks.
case ${RUNCODE_MARK-} in ?*)
  __runcode_mark=$RUNCODE_MARK
  \unset RUNCODE_MARK
  __runcode_reply() {
    __runcode_do printf '\036%s flushed\n' "$__runcode_mark" >|"$__runcode_dir/runcode_stderr"
    __runcode_do printf '\036%s value\n%s\000%s\000%s\n\000%s\000\036%s sent\n' "$__runcode_mark" "$1" "$__runcode_last" \
      "${PWD-}" "${__runcode_value+=}${__runcode_value-}" "$__runcode_mark" >|"$__runcode_dir/runcode_stdout"
  }
  ;;
esac

# shellcheck disable=SC1091
case ${ZSH_VERSION:+zsh}${BASH_VERSION:+bash} in
  zsh*) \. "$__runcode_dir/runcode_session.zsh" ;;
  bash) \. "$__runcode_dir/runcode_session.bash" ;;
esac
