"""framestat-capture: its sources, reloads and passwords."""

import json
import time
from urllib.parse import quote

import numpy as np
import pytest

from capturing import (SETTINGS, Capture, GigE, Http, Rtsp, Watcher, aravis_picture, need_elements, shows,
                       together)
from harness import need_program, run, wait_until

WHITE = "videotestsrc is-live=true pattern=white ! video/x-raw,format=GRAY8,width=30,height=8,framerate=20/1"


@pytest.fixture
def watcher(own_daemon, closing):
    return closing(Watcher(own_daemon))


@pytest.fixture
def start_capture(network, own_daemon, watcher, closing):
    return lambda *cameras, **options: closing(Capture(network, own_daemon.path, *cameras, **options))


def entry(name, source=WHITE, **keys):
    return {"name": name, "source": source, "settings": SETTINGS, **keys}


def test_sources_of_every_shape(network, start_capture, watcher, own_daemon, tmp_path):
    rtsp, http = together(Rtsp(network).start, Http(network).start)
    gray = np.random.default_rng(0).integers(0, 256, (8, 32), np.uint8)
    (tmp_path / "gray").write_bytes(gray.tobytes() * 100)
    raw = f"filesrc location={tmp_path}/gray ! rawvideoparse format=gray8 width=32 height=8 framerate=20/1"
    with_sound = rtsp.source.replace("video", "sound")
    cases = {
        "mjpeg": (http.source, http.picture),
        "still": (http.source.replace("video", "still.jpg"), http.picture),
        "spaces and capitals": (f"  {rtsp.source.replace('rtsp', 'RTSP')}\n", rtsp.picture),
        "with sound": (with_sound, rtsp.picture),
        "rtp": (f"rtspsrc location={with_sound} ! application/x-rtp,media=video", rtsp.picture),
        "own decoder": (f"rtspsrc location={with_sound} ! rtph264depay ! decodebin", rtsp.picture),
        "demuxed": (f"souphttpsrc location={http.source} ! multipartdemux", http.picture),
        "file": (raw, gray),
        "bayer": (WHITE.replace("x-raw,format=GRAY8,width=30", "x-bayer,format=rggb,width=32"), None),
        "converted": (WHITE.replace("GRAY8", "UYVP"), None),
        "any format": ("videotestsrc", None),
    }
    capture = start_capture(*(entry(name, source) for name, (source, _) in cases.items()))
    for name, (_, picture) in cases.items():
        frames = watcher.next_frames(name, 2)
        assert picture is None or all(shows(reply, picture) for reply in frames), name
        assert not watcher.lines[name, "error"]
    passed_on = len(watcher.frames("mjpeg") + watcher.frames("demuxed"))
    assert sum(own_daemon.status()["decoded"].values()) >= passed_on

    # A file is played at its own speed, so its frames aren't missed. It may have begun again by now.
    first, *_, last = wait_until(lambda: watcher.frames("file")[40:] and watcher.frames("file")[:40])
    assert last["time"] - first["time"] > 0.5 and last["number"] == 39
    assert capture.log.count("still: the stream ended") == 1


def test_a_film_with_sound(start_capture, watcher, tmp_path):
    need_elements("avdec_h264")
    gray = np.random.default_rng(0).integers(16, 236, (32, 48), np.uint8)
    run([need_program("ffmpeg"), "-f", "rawvideo", "-pix_fmt", "yuv420p", "-s", "48x32", "-i", "-",
         "-f", "lavfi", "-i", "sine=d=0.4", "-c:v", "libx264", "-qp", "0", tmp_path / "film.mp4"],
        input=(gray.tobytes() + bytes(gray.size // 2)) * 10, check=True)
    start_capture(entry("film", f"filesrc location={tmp_path}/film.mp4"))
    assert all(shows(reply, gray) for reply in watcher.next_frames("film", 15))


def test_rate_leaves_frames_out_without_missing_them(network, start_capture, watcher, own_daemon):
    fake = {"Width": 32, "Height": 8, "AcquisitionFrameRate": 20}
    start_capture(entry("gstreamer", rate=4), entry("genicam", "genicam:Fake_1", features=fake, rate=4))
    for name in "gstreamer", "genicam":
        frames = watcher.next_frames(name, 9)
        assert frames[-1]["captured"] - frames[0]["captured"] > 6 / 4
        assert own_daemon.status()["streams"][name]["missed"] == 0


def test_genicam_features(network, start_capture, watcher):
    size = {"Width": 40, "Height": 6}
    refused = {"the camera has no such feature": {"Exposure": 1}, "it takes a whole number": {"Width": 32.5},
               "it takes a number": {"ExposureTimeAbs": "fast"}, "it takes a string": {"PixelFormat": 8},
               "it takes true or false": {"TestBoolean": 1}, "it is a command": {"TriggerSoftware": 1},
               "maximum": {"Width": 100000}, "Mono99": {"PixelFormat": "Mono99"}}
    capture = start_capture(
        entry("ordered", "genicam:Fake_1", features=[{"Width": 64}, size, {"TestBoolean": True}]),
        entry("deep", "genicam:Fake_1", features=size | {"PixelFormat": "Mono16", "TriggerSoftware": True}),
        entry("absent", "genicam:Maker-Model-1"),
        *(entry(f"bad {index}", "genicam:Fake_1", features=bad)
          for index, bad in enumerate(refused.values())))
    for reply in watcher.next_frames("ordered", 2):
        assert shows(reply, aravis_picture(reply["number"], 40, 6))
        assert abs(reply["captured"] - reply["time"]) < 60  # this camera's clock is the machine's
    assert watcher.next_frames("deep")[0]["sum"] > 255 * 40 * 6
    for index, (cause, features) in enumerate(refused.items()):
        capture.wait_for_log(start := f'bad {index}: cannot set "{next(iter(features))}": ')
        assert cause in capture.log.partition(start)[2].splitlines()[0]
    capture.wait_for_log("absent: no camera of that name answers")


def test_a_reload_touches_only_what_changed(network, start_capture, watcher, own_daemon):
    gige = GigE(network).start()
    kept = [entry("kept"), entry("kept genicam", "genicam:Fake_1", features={"Width": 8, "Height": 8})]
    retuned = [camera | {"name": f"retuned {index}"} for index, camera in enumerate(kept)]
    capture = start_capture(*kept, *retuned, entry("moved"), entry("removed"), gige.entry("resized"))
    for name in "kept", "kept genicam", "retuned 0", "retuned 1", "moved", "removed", "resized":
        watcher.next_frames(name)

    capture.reload(*kept, entry("broken", rate=0), outcome='camera "broken": "rate" must be')
    assert "nothing has changed" in capture.log and watcher.next_frames("removed")

    capture.reload(entry("added"), gige.entry("resized", {"Width": 64}),
                   entry("moved", WHITE.replace("30", "50")),
                   *(camera | {"settings": {"stats": ["max"]}} for camera in retuned), *reversed(kept))
    watcher.next_frames("added")
    watcher.next_frames("moved", where=lambda reply: reply["width"] == 50)
    watcher.next_frames("resized", where=lambda reply: reply["width"] == 64)
    for camera in retuned:
        watcher.next_frames(camera["name"], where=lambda reply: "max" in reply and "sum" not in reply)
    wait_until(lambda: own_daemon.status()["streams"]["removed"]["senders"] == 0)
    for camera in kept + retuned:
        frames = watcher.frames(camera["name"])
        assert [reply["seq"] for reply in frames] == list(range(len(frames)))
        assert sorted(reply["captured"] for reply in frames) == [reply["captured"] for reply in frames]
        assert capture.log.count(f"\n{camera['name']}: ") == 1


@pytest.mark.parametrize("debug", ["0", "2,rtspsrc:5,soup*:5,GST_PIPELINE:5"], ids=["plain", "debug"])
def test_passwords_open_cameras_and_reach_no_log(network, start_capture, watcher, own_daemon, debug):
    password = "Tul1p@gard3n#r0se!"
    encoded = quote(password, safe="")
    rtsp, http = together(*(kind(network, login=f"me:{password}").start for kind in (Rtsp, Http)))

    def login(camera, text):
        return camera.source.replace("//", f"//me:{text}@")

    working = {"rtsp typed": (rtsp, login(rtsp, password)), "rtsp encoded": (rtsp, login(rtsp, encoded)),
               "http typed": (http, login(http, password)), "http encoded": (http, login(http, encoded)),
               "described": (http, f'souphttpsrc location={http.source} user-id=me user-pw="{password}"')}
    failing = [login(rtsp, "Wr0ng0ne"), login(http, "Wr0ng0ne"), login(http, encoded).replace("8080", "8081"),
               f"{login(http, encoded)}.cgi?user=me&pwd=Qu3ry%26Word",
               f"souphttpsrc location={login(http, 'Descr1bed%21')}",
               f"rtspsrc location={login(rtsp, 'Descr1bed%21')}/absent",
               f"rtspsrc location={login(rtsp, 'Spl1t Unqu0ted')}",
               f"rtspsrc location={rtsp.source} user-pw=Sp4ced W0rds",
               "filesrc location=/absent/rtsp://me:P4th@127.0.0.1/"]
    capture = start_capture(*(entry(name, source) for name, (_, source) in working.items()),
                            *(entry(f"failing {index}", source) for index, source in enumerate(failing)),
                            env={"GST_DEBUG": debug})
    for name, (camera, _) in working.items():
        watcher.next_frames(name, where=camera.is_right)
    for index in range(len(failing)):
        capture.wait_for_log(f"failing {index}: ")
    time.sleep(0.5)
    public = capture.log + own_daemon.log + json.dumps(own_daemon.status())
    assert "Unauthorized" in public and "***" in public
    for piece in "Tul1p gard3n r0se Wr0ng0ne Qu3ry Descr1bed Spl1t Unqu0ted Sp4ced W0rds P4th".split():
        assert piece not in public
