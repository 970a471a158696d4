# shellcheck shell=bash disable=SC2154 # checks.sh reads this, and sets the variables
# Upgrade and removal. These come last.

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
    dpkg --remove framestat-capture framestat
    nothing_runs
    dpkg --install /checks/framestat.deb /checks/framestat-capture.deb
    for unit in "${units[@]}" framestat-capture; do
        is "$unit" SubState running
    done
    dpkg --purge framestat-capture framestat
    nothing_runs
    [ -z "$(find /etc /var/cache /run/framestat -name 'framestat*')" ]
    [ -z "$(find /var/lib -maxdepth 1 -name 'framestat*')" ]
}
