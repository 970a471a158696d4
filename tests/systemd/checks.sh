#!/bin/bash
# Runs the checks of scripts/test-systemd, as root in its virtual machine, and nowhere else.
# shellcheck disable=SC2034,SC2317 # the checks' files use them
set -u
[ "$0" = /checks/checks.sh ] || exit 2

config=/etc/framestat/framestat.json
overrides=/run/systemd/system/framestat.service.d
declare -A sockets=([framestat]=/run/framestat/framestat.sock [framestat@0]=/run/framestat/gpu0.sock)
units=(framestat framestat@0)

show() {
    systemctl show --value --property "$2" "$1"
}

# is UNIT PROPERTY VALUE
is() {
    [ "$(show "$1" "$2")" = "$3" ]
}

fails() {
    ! "$@"
}

eventually() {
    local deadline=$((SECONDS + 90))
    until "$@"; do
        [ $SECONDS -lt $deadline ] || return 1
        sleep 0.5
    done
}

# ask UNIT [COMMAND...]: prints the reply to a frame of the samples 9 and 200, sent under the command.
ask() {
    echo 'P2 2 1 255 9 200' | "${@:2}" nc -N -w 90 -U "${sockets[$1]}"
}

# counts NUMBER UNIT [COMMAND...]
counts() {
    [[ $(ask "${@:2}") == *"\"count\":$1,"* ]]
}

# replaced UNIT PID
replaced() {
    fails is "$1" MainPID "$2" && is "$1" SubState running
}

# Undoes what a check may have changed, even one that failed half-way.
restore() {
    [ -e $config ] || return
    rm -f /run/no-card
    systemctl service-watchdogs yes
    if ! cmp -s /checks/framestat.json $config; then
        cp /checks/framestat.json $config
        systemctl reload framestat
    fi
    if [ -d $overrides ]; then
        rm -r $overrides
        systemctl daemon-reload
        systemctl restart framestat
    fi
    systemctl start "${units[@]}"
}

files=(/checks/{daemon,cameras,packages}.sh)
for file in "${files[@]}"; do
    # shellcheck source=/dev/null
    . "$file"
done
cp $config /checks
systemctl --version | head -n 1
failures=0
while read -r check; do
    began=$SECONDS
    cursor=$(journalctl --lines 0 --show-cursor | sed -n 's/^-- cursor: //p')
    (
        set -ex
        "$check"
    ) 3>&1 </dev/null &>/run/check.log
    # shellcheck disable=SC2181 # a subshell in a condition would ignore `set -e`
    if [ $? -eq 0 ]; then outcome=ok; else outcome=FAILED; fi
    name=${check#check_}
    printf '%-8s%s (%d s)\n' $outcome "${name//_/ }" $((SECONDS - began))
    if [ $outcome = FAILED ]; then
        failures=$((failures + 1))
        tail -n 15 /run/check.log
        journalctl --after-cursor "$cursor" --lines 40
    fi
    restore </dev/null &>/dev/null
done < <(grep -ho '^check_\w*' "${files[@]}")
echo "$failures failed"
stty -F /dev/ttyS1 drain -echo # returns once the port has sent it all
