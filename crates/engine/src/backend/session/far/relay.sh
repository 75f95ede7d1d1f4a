# shellcheck shell=sh disable=SC2059
# Starts a session's interpreter on a target, where all that it is sent comes on one input. The arguments
# are its folder and its command.
#
# Each line of the input is an order, a word and a text. The text is a format for printf, as that is how
# any sh can take any byte. The replies go into the output, after the mark RUNCODE_MARK.
dir=$1
shift

say() { printf '\036%s %s\n' "$RUNCODE_MARK" "$*"; }

# Until the code has opened its input, descriptor 8 keeps that pipe from having no reader.
follow_orders() {
  exec 7>"$dir/runcode_requests"
  while read -r order word text; do
    case $order in
      request) printf "$text" >&7 ;;
      create) true >"$dir/$word" ;;
      append) printf "$text" >>"$dir/$word" ;;
      open)
        exec 8<&- 9>&-
        rm -f "$dir/$word" && mkfifo "$dir/$word" || return
        # shellcheck disable=SC2094
        exec 8<>"$dir/$word" 9>"$dir/$word"
        ;;
      input)
        exec 8<&-
        # In the background, as the code may never read it.
        { printf "$text" >&9 && say took "$word"; } 7>&- &
        ;;
      end) exec 8<&- 9>&- ;;
    esac
  done
}

say begin
say begin >&2
for program in "$1" mkfifo; do
  command -v "$program" >/dev/null || { echo "$program was not found on the target" >&2 && exit 127; }
done
mkfifo "$dir/runcode_requests" "$dir/runcode_stdout" "$dir/runcode_stderr" || exit
exec 5<&0 </dev/null
# The outputs pass through named pipes, so that a shell can open them again for each run. An interrupt goes
# to every process here, and is meant only for the code.
trap '' INT ALRM
cat <>"$dir/runcode_stdout" 5<&- &
cat <>"$dir/runcode_stderr" >&2 5<&- &
exec >"$dir/runcode_stdout" 2>"$dir/runcode_stderr"
(trap '' PIPE && follow_orders) <&5 2>/dev/null &
trap - INT ALRM
exec "$@" 5<&-
