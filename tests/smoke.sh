#!/bin/sh
# Usage: smoke.sh [SOCKET]
# Checks a running daemon, with nothing but OpenBSD's netcat. SOCKET defaults to $FRAMESTAT_SOCKET, then to the
# service's. Its frames appear as the stream "smoke-test", and one of them fails on purpose.
set -u
socket=${1:-${FRAMESTAT_SOCKET:-/run/framestat/framestat.sock}}
failures=0

give_up() {
    echo "smoke test: $1" >&2
    exit 2
}

# check NAME INPUT TEXT...: sends INPUT, a printf format, and looks for each TEXT in the replies.
check() {
    name=$1
    # The listener's own settings must not change the answers.
    settings='{"op":"set","stream":"smoke-test","replies":true,"when_busy":"wait","channels":"luma",'
    settings=$settings'"stats":["count","block_sums","row_means"],"threshold":127.5,"block":16,'
    settings=$settings'"filters":[],"regions":[]}'
    # shellcheck disable=SC2059 # the input is a format
    replies=$(printf "$settings\n$2" | nc -N -w 20 -U "$socket" | tail -n +2)
    shift 2
    for text; do
        case $replies in
        *"$text"*) ;;
        *)
            printf 'FAILED  %s: no %s in: %s\n' "$name" "$text" "$replies"
            failures=$((failures + 1))
            return
            ;;
        esac
    done
    echo "ok      $name"
}

command -v nc >/dev/null || give_up "nc is missing: install netcat-openbsd"
[ -S "$socket" ] || give_up "there is no socket at $socket: is the daemon running?"
[ -w "$socket" ] || give_up "no permission for $socket: join its group, then log in again"

pixels='\000\020\200\377\001\002\003\310'
figures='"width":4,"height":2,"count":3,"block_sums":[[605]],"row_means":[99.75,51.5]'
check "a raw frame" '{"width":4,"height":2,"id":"first"}\n'"$pixels" '"id":"first"' "$figures"
check "a PGM file" 'P5 4 2 255\n'"$pixels" "$figures"
check "frames back to back" '{"width":4,"height":1,"frames":2}\n'"$pixels" '"seq":1' '[[399]]' '[[206]]'
check "16-bit samples" '{"width":2,"height":1,"format":"gray16"}\n\377\377\001\001' '[[65792]]'
check "other statistics" '{"op":"set","stats":["sum","max"]}\nP5 4 2 255\n'"$pixels" '"sum":605' '"max":255'
check "a filter" '{"op":"set","filters":[{"name":"subsample"}]}\nP5 4 2 255\n'"$pixels" '[[128]]'
check "a frame cut short" 'P5 4 2 255\n'"$pixels"'P5 4 2 255\n\001' "$figures" '"code":"truncated"'
[ $failures -eq 0 ]
