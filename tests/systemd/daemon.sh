# shellcheck shell=bash disable=SC2154 # checks.sh reads this, and sets the variables
# The daemon's units, and those that monitor it.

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
    echo '{"settings": {"threshold": 5}}' >"$config"
    systemctl reload framestat
    eventually counts 2 framestat
    echo '{"setings": {}}' >"$config"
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
    echo '{"setings": {}}' >"$config"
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
    cp /checks/framestat.json "$config"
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
    mkdir "$overrides"
    printf '[Service]\nWatchdogSec=5\n' >"$overrides"/check.conf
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

broker_says() {
    [ "$(mosquitto_sub -h 127.0.0.1 -t site/availability -C 1 -W 10)" = "$1" ]
}

check_the_alarms_reach_a_broker() {
    systemd-run --unit broker mosquitto
    install -m 600 /dev/stdin /etc/framestat/mqtt.env <<<'MQTT_URL=mqtt://127.0.0.1/site'
    systemctl start framestat-mqtt
    eventually broker_says online
    systemctl stop framestat-mqtt
    eventually broker_says offline
    systemctl stop broker
    rm /etc/framestat/mqtt.env
}
