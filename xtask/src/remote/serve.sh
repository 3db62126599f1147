# shellcheck shell=bash
# Answers requests until standard input ends. The other side is session.rs.
#
# A request is fields that each end in NUL: a time limit in seconds, a count, then a function and its arguments.
# The answer is whatever the function prints, then the session's token, the function's status and a newline.

# A connection can die without a word, and the folder's lock must not outlive it by long.
IDLE_SECONDS=120

# Runs a function in a process group of its own, which is killed at the time limit or when the connection drops.
supervise() {
  local job watcher status
  set -m
  "$@" </dev/null 3<&- 9>&- &
  job=$!
  set +m
  {
    trap '' PIPE
    read -r -t "$limit" _
    [ $? -le 128 ] || echo "Stopped after $limit s; --timeout allows more."
    kill -KILL -- "-$job"
  } <&3 2>/dev/null 9>&- &
  watcher=$!
  {
    wait "$job"
    status=$?
    kill -KILL -- "$watcher" "-$job"
    wait "$watcher"
  } 2>/dev/null
  return "$status"
}

# As supervise, for a function that reads the user's input. That follows the request, as lines of escapes for printf.
# An empty line ends it, and a second says that the answer has arrived.
converse() {
  local job timer status
  rm -f ../input && mkfifo ../input || exit
  set -m
  "$@" <../input 3<&- 9>&- &
  job=$!
  { sleep "$limit" && echo "Stopped after $limit s; --timeout allows more." >&4 && kill -KILL -- "-$job"; } 3<&- 9>&- &
  timer=$!
  set +m
  {
    trap '' PIPE
    while IFS= read -r piece && [ -n "$piece" ]; do printf %b "$piece"; done >../input
    read -r _ || kill -KILL -- "-$job"
  } <&3 >/dev/null 2>&1 9>&- &
  {
    wait "$job"
    status=$?
    kill -KILL -- "-$timer" "-$job"
    wait "$timer"
  } 2>/dev/null
  return "$status"
}

# 3 is the requests, and 4 is the standard error that ssh passes straight to the user.
exec 3<&0 4>&2
IFS= read -r -d '' token
printf '%s 0\n' "$token"
while IFS= read -r -d '' -t $IDLE_SECONDS limit && IFS= read -r -d '' count; do
  request=()
  while [ ${#request[@]} -lt "$count" ]; do
    IFS= read -r -d '' field || exit
    request+=("$field")
  done
  case ${request[0]} in
    open | prepare | receive) "${request[@]}" 2>&1 ;;
    run_program) converse "${request[@]}" 2>&4 ;;
    *) supervise "${request[@]}" 2>&1 ;;
  esac
  printf '%s %s\n' "$token" $?
  # The rest of a conversation's input is no request.
  wait
done
