# zsh's versions of the functions in runcode_session.sh. Here a function can have any built-in's name,
# but an assignment to `dis_functions` disables it.

__runcode_dialect=zsh
# When it emulates `sh`, zsh does not load this module by itself.
\builtin zmodload zsh/parameter

__runcode_do() { \builtin "$@"; }

__runcode_return() {
  case $__runcode_shadowed in
    1) (dis_functions[builtin]='' && \builtin return "$1") ;;
    *) \builtin return "$1" ;;
  esac
}

__runcode_set_aside() {
  case ${+functions[builtin]} in 1) dis_functions[builtin]=${functions[builtin]} ;; esac
  __runcode_shadowed=${dis_functions[builtin]+1}
}

__runcode_put_back() {
  case $__runcode_shadowed in 1) \builtin enable -f builtin ;; esac
}

__runcode_stay() {
  # Only a `return` in the trap function itself leaves the code.
  TRAPINT() { __runcode_caught || \builtin return 130; }
  TRAPALRM() { __runcode_caught || \builtin return 130; }
}

# It runs inside the signal's handler, where any builtin would write half-flushed output again.
__runcode_caught() {
  __runcode_instead=/dev/null __runcode_status=130
  [[ -z $__runcode_busy ]] || {
    __runcode_flags=${__runcode_flags:-$-}
    __runcode_set_aside
    \builtin set +ex
    \builtin return 130
  }
}

__runcode_is_function() { [[ $1$__runcode_shadowed = builtin1 ]] || \builtin typeset -f -- "$1"; }
__runcode_is_variable() { \builtin typeset -p -- "$1"; }

__runcode_with_items() {
  case ${(Pt)1} in
    association*) "$2" "${(@Pkv)1}" ;;
    array*)
      __runcode_items=()
      for __runcode_item in "${(@P)1}"; do __runcode_items+=($((${#__runcode_items} / 2 + 1)) "$__runcode_item"); done
      "$2" "${__runcode_items[@]}"
      ;;
    *) \builtin return 1 ;;
  esac
}

# A .zshenv may have defined a function named `builtin`.
__runcode_set_aside
