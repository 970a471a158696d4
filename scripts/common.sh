# shellcheck shell=bash
# What the scripts share. $FRAMESTAT_BUILD names the build folder, and $FRAMESTAT_SETUP holds options for the
# `meson setup` that creates it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
FRAMESTAT_BUILD=$(realpath -m "${FRAMESTAT_BUILD:-$root/build}")
export FRAMESTAT_BUILD

# Debian's Python, which has the packages below, even where another one comes first on the PATH.
export PYTHON=${PYTHON:-/usr/bin/python3}
export PATH=$PATH:/usr/local/cuda/bin

build_packages=(build-essential meson ninja-build pkg-config libuv1-dev libcjson-dev libjpeg-dev
    liblz4-dev libsystemd-dev libncurses-dev libpng-dev libmosquitto-dev libtiff-dev libcfitsio-dev
    libcmocka-dev)
# shellcheck disable=SC2034 # for the scripts that run tests
test_packages=(python3-numpy python3-pil python3-pytest python3-pytest-xdist netcat-openbsd socat
    libjpeg-turbo-progs)
# shellcheck disable=SC2034 # optional: for the GStreamer element and the capture service
camera_packages=(libgstreamer-plugins-base1.0-dev libaravis-dev libusb-1.0-0-dev)
# shellcheck disable=SC2034
camera_test_packages=(gstreamer1.0-tools gstreamer1.0-plugins-{base,good,ugly} gstreamer1.0-libav python3-gi
    gir1.2-gst-rtsp-server-1.0 gir1.2-aravis-0.8 iproute2)

say() {
    printf '%s\n' "$*" >&2
}

# Installs those of the named packages that are missing.
need_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        say "This is not Debian or Ubuntu. If the next steps fail, install the equivalents of: $*"
        return
    fi
    for package; do
        [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *'ok installed'* ]] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "Installing missing packages: ${missing[*]}"
    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -q >&2 || say "Trying the package lists that are already here."
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends \
        "${missing[@]}" >&2
}

set_up_build() {
    local options
    [ ! -e "$FRAMESTAT_BUILD/build.ninja" ] || return 0
    read -ra options <<<"${FRAMESTAT_SETUP:-}"
    meson setup "$FRAMESTAT_BUILD" "$root" "${options[@]}" >&2
}

# Builds the named targets. A bundle comes built.
build() {
    [ ! -e "$FRAMESTAT_BUILD/bundled" ] || return 0
    need_packages "${build_packages[@]}"
    command -v nvcc >/dev/null || say "There is no nvcc here, so only the CPU back end is built."
    set_up_build
    ninja -C "$FRAMESTAT_BUILD" "$@" >&2
}

# Starts a daemon with the given flags on a temporary $socket. It is stopped when the script ends.
start_daemon() {
    daemon_folder=$(mktemp -d)
    socket=$daemon_folder/framestat.sock
    : >"$daemon_folder/log"
    "$FRAMESTAT_BUILD/daemon/framestatd" --socket "$socket" "$@" 2>>"$daemon_folder/log" &
    daemon_pid=$!
    trap stop_daemon EXIT
    for _ in $(seq 1200); do
        if grep -q '^ready:' "$daemon_folder/log"; then
            cat "$daemon_folder/log" >&2
            return
        fi
        kill -0 "$daemon_pid" 2>/dev/null || break
        sleep 0.05
    done
    say "The daemon did not start."
    exit 1
}

stop_daemon() {
    local status=0
    trap - EXIT
    kill "$daemon_pid" 2>/dev/null || true
    wait "$daemon_pid" || status=$?
    [ $status -eq 0 ] || cat "$daemon_folder/log" >&2
    rm -rf "$daemon_folder"
    [ $status -eq 0 ] || exit $status
}
