"""framestat-capture when its cameras or the daemon fail. A test mostly waits, so its cases run at once."""

import signal
import time
from functools import partial

import pytest

from capturing import SETTINGS, Capture, GigE, Http, Rtsp, Watcher, aravis_picture, shows, together
from harness import Daemon, wait_until

RETURN_SECONDS = 10
PATTERN = "videotestsrc is-live=true ! video/x-raw,format=GRAY8,width=32,height=16,framerate=10/1"
STEADY = {"name": "steady", "source": PATTERN, "settings": SETTINGS}
TRIGGERED = {"TriggerSelector": "FrameStart", "TriggerMode": "On", "TriggerSource": "Software"}


def assert_back_in_time(watcher, name, camera):
    start = time.time()
    first, *later = watcher.next_frames(name, 3, camera.is_right)
    assert first["time"] - start < RETURN_SECONDS, name
    assert [reply["seq"] - first["seq"] for reply in later] == [1, 2], name


def assert_undisturbed(watcher, capture):
    """One run of one pipeline, with no frame missing."""
    watcher.next_frames("steady")
    frames = watcher.frames("steady")
    assert [reply["number"] for reply in frames] == list(range(len(frames)))
    assert sorted(reply["captured"] for reply in frames) == [reply["captured"] for reply in frames]
    assert capture.log.count("steady: ") == 1


def test_cameras_return_after_a_stop_a_kill_and_a_late_start(network, own_daemon, closing):
    cameras = {}
    for index, fault in enumerate(["stopped", "killed", "late"]):
        cameras |= {f"rtsp-{fault}": Rtsp(network, 8554 + index),
                    f"http-{fault}": Http(network, 8080 + index),
                    f"gige-{fault}": GigE(network, 1 + index)}
    together(*(camera.start for name, camera in cameras.items() if "late" not in name))
    watcher = closing(Watcher(own_daemon))
    settings = SETTINGS | {"health": {"offline": 2}}
    capture = closing(Capture(network, own_daemon.path, STEADY,
                              *(camera.entry(name, settings=settings) for name, camera in cameras.items())))

    def is_offline(name):
        return "offline" in own_daemon.status()["streams"].get(name, {}).get("alarms", [])

    def suffer(name, camera):
        if "late" not in name:
            watcher.next_frames(name, 3, camera.is_right)
            camera.process.send_signal(signal.SIGSTOP if "stopped" in name else signal.SIGKILL)
        wait_until(lambda: is_offline(name), f"{name} to be offline")
        wait_until(lambda: any(line.startswith(name) and "trying again" in line
                               for line in capture.log.splitlines()), f"the loss of {name} in the log")
        time.sleep(4)  # into the longest pauses
        if "stopped" in name:
            camera.process.send_signal(signal.SIGCONT)
        else:
            camera.start()
        assert_back_in_time(watcher, name, camera)
        assert not is_offline(name) and own_daemon.status()["streams"][name]["senders"] == 1

    together(*(partial(suffer, name, camera) for name, camera in cameras.items()))
    assert_undisturbed(watcher, capture)
    assert not [key for key, lines in watcher.lines.items() if lines and key[1] in ("error", "end")]


def test_the_daemon_may_start_late_pause_die_and_stop(network, closing, tmp_path_factory):
    cameras = {"rtsp": Rtsp(network), "http": Http(network), "gige": GigE(network)}
    together(*(camera.start for camera in cameras.values()))
    path = tmp_path_factory.mktemp("s") / "s"
    capture = closing(Capture(network, path, *(camera.entry(name) for name, camera in cameras.items())))
    capture.wait_for_log("frames are coming", len(cameras))

    def assert_all_back(watcher):
        together(*(partial(assert_back_in_time, watcher, name, camera) for name, camera in cameras.items()))

    with Daemon("cpu", path=path) as daemon, Watcher(daemon) as watcher:
        assert_all_back(watcher)
        daemon.signal(signal.SIGSTOP)
        time.sleep(2)
        daemon.signal(signal.SIGCONT)
        for name in cameras:
            wait_until(lambda: any("missed" in reply for reply in watcher.frames(name)[3:]), "a gap")
        assert_all_back(watcher)
        daemon.kill()
    for _ in "after a kill", "after a stop":
        with Daemon("cpu", path=path) as daemon, Watcher(daemon) as watcher:
            assert_all_back(watcher)
    assert "trying again" not in capture.log


def test_lost_packets_show_as_missed_frames(network, own_daemon, closing):
    """Triggers count the frames that are sent. They are enough to wrap the camera's 16-bit counter."""
    camera, watcher = GigE(network, loss=0.02).start(), closing(Watcher(own_daemon))
    capture = closing(Capture(network, own_daemon.path,
                              camera.entry("lossy", TRIGGERED | {"AcquisitionFrameRate": 50})))

    def trigger_until_one_is_whole():
        """A loss can only be counted between two whole frames. Returns how many were sent."""
        for sent in range(1, 30):
            camera.trigger()
            time.sleep(0.3)
            newest = watcher.frames("lossy")[-1:]
            if newest and (not first or newest[0]["number"] == first["number"] + total + sent):
                return sent
        pytest.fail(f"the numbers don't add up to the frames that were sent\n{capture.log}")

    first, total = None, 0
    trigger_until_one_is_whole()
    time.sleep(1)
    first = watcher.frames("lossy")[0]
    for total in range(1, 161):
        camera.trigger()
    total += trigger_until_one_is_whole()

    stream, frames = own_daemon.status()["streams"]["lossy"], watcher.frames("lossy")
    assert stream["frames"] + stream["missed"] == 1 + total
    assert stream["missed"] > 10 and stream["frames"] > 10
    assert first["number"] < 65535 < frames[-1]["number"]
    for reply in frames:
        assert shows(reply, aravis_picture((reply["number"] - 1) % 65535 + 1, camera.width, camera.height))
    assert capture.log.count("incomplete") == 1 and "trying again" not in capture.log


def test_a_camera_that_spoils_every_frame_is_logged_once(network, own_daemon, closing):
    camera = GigE(network, loss=0.9).start()
    capture = closing(Capture(network, own_daemon.path, camera.entry("lossy", timeout=0.3)))
    capture.wait_for_log("incomplete")
    capture.wait_for_log("no frame for")
    time.sleep(4)
    assert capture.log.count("incomplete") == 1


def test_absent_names_hold_up_no_camera(network, own_daemon, closing):
    camera, watcher = GigE(network), closing(Watcher(own_daemon))
    absent = [{"name": f"absent{n}", "source": f"genicam:Absent-{n}"} for n in range(40)]
    capture = closing(Capture(network, own_daemon.path, *absent,
                              camera.entry("late") | {"source": f"genicam:Aravis-Fake-{camera.address}"}))
    capture.wait_for_log("no camera of that name answers", 41)
    assert_back_in_time(watcher, "late", camera.start())


def test_a_triggered_camera_may_wait_but_not_vanish(network, own_daemon, closing):
    patient, restarted = GigE(network, 1).start(), GigE(network, 2).start()
    watcher = closing(Watcher(own_daemon))
    capture = closing(Capture(network, own_daemon.path, patient.entry("patient", TRIGGERED),
                              restarted.entry("restarted", TRIGGERED)))

    def assert_triggers(camera, name, count):
        camera.trigger()
        wait_until(lambda: len(watcher.frames(name)) == count, f"frame {count} of {name}")
        assert camera.is_right(watcher.frames(name)[-1])

    assert_triggers(patient, "patient", 1)
    quiet_since = time.monotonic()
    assert_triggers(restarted, "restarted", 1)
    restarted.kill()
    restarted.start()
    capture.wait_for_log("restarted: the camera no longer answers")
    assert_triggers(restarted, "restarted", 2)
    time.sleep(max(0, quiet_since + 16 - time.monotonic()))  # longer than any default limit
    assert_triggers(patient, "patient", 2)
    assert capture.log.count("patient: ") == 1
    assert [stream["missed"] for stream in own_daemon.status()["streams"].values()] == [0, 0]


def test_a_source_that_hangs_holds_nothing_up(network, own_daemon, closing, tmp_path, request):
    steps = ["NULL->READY", "READY->PAUSED", "PAUSED->PLAYING", "streaming", "PLAYING->PAUSED",
             "PAUSED->READY", "READY->NULL"]
    # One of each is freed, one removed, and one left hanging.
    gates = {(fate, step): tmp_path / f"{fate}-{index}"
             for fate in ("freed", "removed", "left") for index, step in enumerate(steps)}
    for gate in gates.values():
        gate.touch()

    def entries(*fates):
        return [{"name": gate.name, "timeout": 0.3, "settings": SETTINGS,
                 "source": f'{PATTERN} ! identity eos-after=3 ! hanging in="{step}" while={gate}'}
                for (fate, step), gate in gates.items() if fate in fates]

    watcher = closing(Watcher(own_daemon))
    with Capture(network, own_daemon.path, STEADY, *entries("freed", "removed", "left")) as capture:
        wait_until(lambda: all(gate.stat().st_size >= 2 for gate in gates.values()), "each to hang twice")
        capture.reload(STEADY, *entries("freed", "left"), STEADY | {"name": "new"})
        watcher.next_frames("new")
        for step in steps:
            wait_until(lambda: not own_daemon.status()["streams"][gates["removed", step].name]["senders"])
            gates["freed", step].unlink()
        together(*(partial(watcher.next_frames, gates["freed", step].name) for step in steps))
        wait_until(lambda: capture.log.count("hangs each time") >= len(steps), "the limit on hung attempts")
        assert {gates["left", step].stat().st_size for step in steps} <= {7, 8}
        assert_undisturbed(watcher, capture)
        own_daemon.signal(signal.SIGSTOP)  # nor does a daemon that hangs hold up the stop
        request.addfinalizer(partial(own_daemon.signal, signal.SIGCONT))
    assert capture.log.endswith("stopped\n")
