# shellcheck shell=bash
# The capture service in its sandbox, and the GStreamer element.

cameras=/etc/framestat/cameras.json
vivid=/sys/bus/platform/drivers/vivid
white='videotestsrc pattern=white ! video/x-raw,format=GRAY8,width=32,height=16'

# write_cameras NAME SOURCE...
write_cameras() {
    local entries
    printf -v entries '{"name":"%s","source":"%s","rate":2,"settings":{"stats":["min","max"]}},' "$@"
    echo "{\"cameras\":[${entries%,}]}" >$cameras
}

# shows SECONDS STREAM MIN MAX: a frame that is sent from now on has these figures.
shows() {
    grep -m 1 "\"min\":$3,\"max\":$4[,}]" <(timeout "$1" framestat watch "$2" | tee /run/watched) ||
        { tail -n 1 /run/watched && false; }
}

# logged TEXT
logged() {
    journalctl --sync
    # shellcheck disable=SC2154 # checks.sh sets it
    journalctl --after-cursor "$cursor" --unit framestat-capture | grep "$1"
}

# vivid_draws PATTERN: 5 is black and 6 is white. There is no udev here to give the device its group.
vivid_draws() {
    v4l2-ctl --set-standard ntsc # PAL's first row holds random data
    v4l2-ctl --set-ctrl "osd_text_mode=2,test_pattern=$1"
    chgrp video /dev/video0
    chmod 660 /dev/video0
}

# vivid_shows SECONDS FULL LIMITED: the level is one of the two, by the range that GStreamer has chosen.
vivid_shows() {
    local line level=$3
    line=$(timeout "$1" framestat watch --types frame --count 1 vivid)
    v4l2-ctl --get-fmt-video | grep 'Quantization.*Limited' || level=$2
    [[ $line == *"\"min\":$level,\"max\":$level"[,\}]* ]]
}

check_only_the_capture_service_reads_its_passwords() {
    eventually is framestat-capture SubState running
    is framestat-capture NRestarts 0
    fails setpriv --reuid nobody --regid nogroup --groups framestat cat $cameras
}

check_a_v4l2_camera_returns_after_a_stall_an_unplugging_and_each_crash() {
    write_cameras vivid /dev/video0
    systemctl reload framestat-capture
    eventually logged 'vivid: .*/dev/video0'
    # One S-Video input.
    modprobe vivid node_types=1 num_inputs=1 input_types=2 num_outputs=0 ccs_cap_mode=0
    vivid_draws 6
    vivid_shows 60 255 235

    v4l2-ctl --set-ctrl percentage_of_dropped_buffers=100
    eventually logged 'vivid: no frame'
    v4l2-ctl --set-ctrl percentage_of_dropped_buffers=0
    vivid_shows 10 255 235

    echo vivid.0 >$vivid/unbind
    sleep 4
    echo vivid.0 >$vivid/bind
    vivid_draws 5
    vivid_shows 10 0 16
    is framestat-capture NRestarts 0

    for unit in framestat framestat-capture; do
        pid=$(show $unit MainPID)
        kill -KILL "$pid"
        eventually replaced $unit "$pid"
        vivid_shows 10 0 16
    done
}

serve_mjpeg() {
    printf 'HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n'
    # shellcheck disable=SC2086 # a description is words
    gst-launch-1.0 -q ${white/!/is-live=true !},framerate=5/1 ! jpegenc ! multipartmux boundary=frame ! fdsink
}

check_network_cameras_work_in_the_sandbox() {
    systemd-run --unit gige /checks/arv-fake-gv-camera-0.8 -i 127.0.0.1
    serve_mjpeg | nc -l 127.0.0.1 8080 >/dev/null &
    write_cameras http http://127.0.0.1:8080/ address genicam:127.0.0.1
    systemctl reload framestat-capture
    shows 60 http 235 235
    shows 60 address 0 254
    write_cameras name genicam:Aravis-Fake-GV01
    systemctl reload framestat-capture
    shows 60 name 0 254
    systemctl stop gige
}

check_a_bad_cameras_file_fails_a_reload_and_a_start() {
    write_cameras pattern "$white"
    systemctl reload framestat-capture
    write_cameras pattern nonesuch
    fails systemctl reload framestat-capture
    shows 60 pattern 235 235
    echo '{"camera":[]}' >$cameras
    fails systemctl restart framestat-capture
    is framestat-capture ActiveState failed
    echo '{}' >$cameras
    systemctl start framestat-capture
}

check_gstreamer_finds_the_element() {
    # shellcheck disable=SC2086 # a description is words
    gst-launch-1.0 -q ${white/!/num-buffers=3 !} ! framestat stream=element wait=true ! fakesink
    [[ $(framestat status --json) == *'"element":{'*'"frames":3,'* ]]
}
