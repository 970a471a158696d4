#!/bin/bash
# The checks of scripts/test-systemd. They run as root in its virtual machine, and nowhere else.
# shellcheck disable=SC2317 # the checks are called by name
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

check_the_first_start_after_boot_finds_the_gpu() {
    for unit in "${units[@]}"; do
        eventually is "$unit" SubState running
        is "$unit" NRestarts 0
        sh /usr/share/doc/framestat/examples/smoke.sh "${sockets[$unit]}"
    done
}

check_only_the_group_gets_in() {
    counts 1 framestat setpriv --reuid nobody --regid nogroup --groups framestat
    fails ask framestat setpriv --reuid nobody --regid nogroup --clear-groups
}

check_a_connection_starts_the_daemon() {
    systemctl stop "${units[@]}"
    for unit in "${units[@]}"; do
        is "$unit" ActiveState inactive
        counts 1 "$unit"
    done
}

check_a_reload_takes_a_good_file_and_refuses_a_bad_one() {
    pid=$(show framestat MainPID)
    echo '{"settings": {"threshold": 5}}' >$config
    systemctl reload framestat
    eventually counts 2 framestat
    echo '{"setings": {}}' >$config
    fails systemctl reload framestat
    counts 2 framestat
    is framestat MainPID "$pid"
}

check_a_killed_daemon_is_always_restarted() {
    pid=$(show framestat MainPID)
    kill -KILL "$pid"
    eventually fails is framestat MainPID "$pid"
    counts 1 framestat # this client waits through the restart
    pid=$(show framestat MainPID)
    kill -KILL "$pid"
    eventually replaced framestat "$pid" # with no client to start it
    is framestat StartLimitIntervalUSec 0
}

# tell UNIT LINES [COMMAND...]
tell() {
    echo "$2" | "${@:3}" nc -N -w 90 -U "${sockets[$1]}"
}

check_each_daemon_keeps_its_own_references_over_a_kill() {
    for unit in "${units[@]}"; do
        record="{\"op\":\"record\",\"name\":\"of-${unit/@/}\",\"shared\":true}"
        [[ $(tell "$unit" "$record" setpriv --reuid nobody --regid nogroup --groups framestat) == *'needs control'* ]]
        [[ $(tell "$unit" "$record"$'\nP2 2 1 255 9 200') == *'"type":"frame"'* ]]
    done
    for unit in "${units[@]}"; do
        pid=$(show "$unit" MainPID)
        kill -KILL "$pid"
        eventually replaced "$unit" "$pid"
        [[ $(tell "$unit" '{"op":"status"}') == *"{\"of-${unit/@/}\":{\"width\":2,\"height\":1,\"frames\":1}}"* ]]
    done
}

check_a_bad_file_stops_the_daemon_until_it_is_mended() {
    systemctl stop "${units[@]}"
    echo '{"setings": {}}' >$config
    for unit in "${units[@]}"; do
        ask "$unit" &
    done
    for unit in "${units[@]}"; do
        eventually is "$unit.socket" ActiveState inactive
        eventually is "$unit" ActiveState failed
        fails ask "$unit"
    done
    wait
    sleep 3 # longer than RestartSec
    journalctl --sync
    [ "$(journalctl --after-cursor "$cursor" | grep -c 'framestat.json.*setings')" = ${#units[@]} ]

    fails systemctl start framestat
    is framestat Result exit-code
    cp /checks/framestat.json $config
    systemctl start "${units[@]}"
    for unit in "${units[@]}"; do
        counts 1 "$unit"
    done
}

restarted_twice() {
    [ "$(show "$1" NRestarts)" -ge 2 ]
}

check_an_instance_waits_for_its_gpu() {
    systemctl stop framestat@0
    touch /run/no-card
    umount /proc/devices
    rm /dev/nvidia*
    counts 1 framestat@0 &
    eventually restarted_twice framestat@0
    rm /run/no-card
    wait $!
}

check_a_pause_ends_the_daemon_only_through_the_watchdog() {
    mkdir $overrides
    printf '[Service]\nWatchdogSec=5\n' >$overrides/check.conf
    systemctl daemon-reload
    systemctl restart framestat
    pid=$(show framestat MainPID)
    kill -STOP "$pid"
    eventually replaced framestat "$pid"

    # Some versions of systemd stop the watchdog of a frozen unit. With all, the service is back afterwards.
    pid=$(show framestat MainPID)
    systemctl freeze framestat
    sleep 6
    systemctl thaw framestat || true
    began=$SECONDS
    eventually counts 1 framestat
    is framestat MainPID "$pid" || echo "note    a freeze ended the daemon, for $((SECONDS - began)) s" >&3

    systemctl service-watchdogs no
    pid=$(show framestat MainPID)
    kill -STOP "$pid"
    sleep 6
    kill -CONT "$pid"
    counts 1 framestat
    is framestat MainPID "$pid"
}

# has_threads UNIT NUMBER
has_threads() {
    journalctl --sync
    journalctl "_SYSTEMD_INVOCATION_ID=$(show "$1" InvocationID)" | grep "ready: cpu back end, $2 thread"
}

check_the_threads_follow_the_cpu_quota() {
    eventually has_threads framestat 2
    systemctl set-property --runtime framestat CPUQuota=95%
    systemctl set-property --runtime system-framestat.slice CPUQuota=95% # the instances' parent
    systemctl restart "${units[@]}"
    for unit in "${units[@]}"; do
        eventually has_threads "$unit" 1
    done
}

check_the_metrics_are_written() {
    mkdir -p /var/lib/prometheus/node-exporter
    systemctl start framestat-metrics
    grep -x 'framestat_up.* 1' /var/lib/prometheus/node-exporter/framestat.prom
}

check_an_upgrade_restarts_what_runs_and_keeps_the_sockets() {
    local -A pids listeners
    systemctl start framestat@1 framestat@2.socket # neither is enabled
    for unit in "${units[@]}" framestat@1; do
        pids[$unit]=$(show "$unit" MainPID)
        listeners[$unit]=$(show "$unit.socket" InvocationID)
    done
    dpkg --install /checks/framestat.deb
    for unit in "${units[@]}" framestat@1; do
        replaced "$unit" "${pids[$unit]}"
        is "$unit.socket" InvocationID "${listeners[$unit]}"
    done
    is framestat@2 ActiveState inactive
}

nothing_runs() {
    [ -z "$(systemctl list-units --no-legend --state active,activating 'framestat*')" ]
}

check_removal_stops_everything_and_a_purge_disables_it() {
    dpkg --remove framestat
    nothing_runs
    dpkg --install /checks/framestat.deb
    for unit in "${units[@]}"; do
        is "$unit" SubState running
    done
    dpkg --purge framestat
    nothing_runs
    [ -z "$(find /etc /var/cache /run/framestat -name 'framestat*')" ]
    [ -z "$(find /var/lib -maxdepth 1 -name 'framestat*')" ]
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
done < <(grep -o '^check_\w*' "$0")
echo "$failures failed"
stty -F /dev/ttyS1 drain -echo # returns once the port has sent it all
