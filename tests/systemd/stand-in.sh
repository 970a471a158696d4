#!/bin/sh
# Plays NVIDIA's driver and tools, and a daemon that needs them, by the name that it is called by.
# The driver is two more lines in /proc/devices, which is where systemd looks for it.
set -eu

load_driver() {
    [ ! -e /run/no-card ] || exit 1
    if ! grep -q nvidia /proc/devices; then
        sed '/^Character/a 195 nvidia-frontend\n400 nvidia-uvm' /proc/devices >/run/devices
        mount --bind /run/devices /proc/devices
    fi
}

# create NAME MAJOR MINOR
create() {
    [ -c "/dev/$1" ] || mknod -m 666 "/dev/$1" c "$2" "$3"
}

# expect_open NAME ERROR: no driver is behind the file, so an open that the sandbox allows fails with ENXIO.
expect_open() {
    outcome=$( (: <>"/dev/$1") 2>&1 || true)
    case $outcome in
    *"$2") ;;
    *) echo "stand-in: $outcome" >&2 && exit 1 ;;
    esac
}

case ${0##*/} in
load-nvidia)
    load_driver
    ;;
nvidia-smi)
    load_driver
    sleep 0.5 # like the real one, too slow for a restart loop to reach the socket's trigger limit
    create nvidiactl 195 255
    create nvidia0 195 0
    ;;
nvidia-modprobe)
    load_driver
    create nvidia-uvm 400 0
    ;;
framestatd)
    case $* in
    *'--backend cuda'*)
        for name in nvidiactl nvidia0 nvidia-uvm; do
            [ -c "/dev/$name" ] || { echo "stand-in: there is no /dev/$name" >&2 && exit 1; }
            expect_open "$name" 'No such device or address'
        done
        expect_open forbidden 'Operation not permitted'
        set -- "$@" --backend cpu
        ;;
    esac
    exec /usr/bin/framestatd.real "$@"
    ;;
esac
