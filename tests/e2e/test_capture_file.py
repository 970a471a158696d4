"""framestat-capture's flags and cameras file."""

import json
import re

import pytest

from capturing import CAPTURE, ENVIRONMENT, need_capture
from harness import ROOT, run

SOURCE = "rtsp://me:s3cret@127.0.0.1/video"
QUOTED = SOURCE.replace("s3cret", 'a"s3cret')
DOOR = {"name": "door", "source": SOURCE}


@pytest.fixture
def check(tmp_path):
    need_capture()

    def check(content, flag="--check"):
        path = tmp_path / "cameras.json"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return run([CAPTURE, "--config", path, flag], text=True, env=ENVIRONMENT)
    return check


def assert_valid(done):
    assert (done.returncode, done.stdout, done.stderr) == (0, "the configuration is valid\n", "")


def test_a_file_as_editors_save_it(check):
    camera = json.dumps(DOOR | {"rate": None})
    text = '// Türen\n{"version": 1, /* one */\n"cameras": [ # two\n%s]}\n' % camera
    assert_valid(check(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(), "--check-config"))


def test_the_examples_are_valid(check):
    shipped = (ROOT / "capture/cameras.json").read_text()
    documented = re.findall(r"```json\n(.*?)```", (ROOT / "docs/capture.md").read_text(), re.DOTALL)
    helped = re.search(r'\{"cameras.*\]\}', run([CAPTURE, "--help"], text=True).stdout, re.DOTALL)[0]
    assert documented
    for text in shipped, shipped.replace("        // ", ""), helped, *documented:
        assert_valid(check(text.encode()))


def one(**keys):
    return {"cameras": [DOOR | keys]}


@pytest.mark.parametrize("content, cause", [
    (b"", "the file is empty"),
    (json.dumps(one()).encode("utf-16"), "save it as UTF-8"),
    (b'{"cameras": [\n%b,\n]}' % json.dumps(DOOR).encode(), "line 3: "),
    (b'{"cameras": [], "cameras": []}', '"cameras" is repeated'),
    ({"version": 2, "zones": []}, '"version" must be 1 for this release, not 2'),
    ({"camera": [DOOR]}, 'unknown key "camera" in the file, which takes version, cameras'),
    ({"cameras": DOOR}, '"cameras" must be a list'),
    ({"cameras": [DOOR | {"name": str(index)} for index in range(1025)]}, "up to 1024 cameras"),
    ({"cameras": [DOOR, SOURCE]}, "camera 2: a camera must be a JSON object"),
    ({"cameras": [DOOR, DOOR]}, 'two cameras are named "door"'),
    ({"cameras": [{"source": SOURCE}]}, 'camera 1: "name" must be a string of 1 to'),
    (one(name=SOURCE), "no URL"),
    (one(url=SOURCE), 'unknown key "url"'),
    (one(source=[SOURCE]), 'camera "door": "source" must be a string'),
    (one(source=""), '"source" must be an rtsp://'),
    (one(source="me:s3cret@127.0.0.1/video"), '"source" must be an rtsp://'),
    (one(source="ftp://me:s3cret@127.0.0.1/"), '"source" must be an rtsp://'),
    (one(source="/home/me/video.mp4"), '"source" must be an rtsp://'),
    (one(source="rtsp://me:s3cret@127.0.0.1:99999/"), "port from 1 to 65535"),
    (one(source="genicam:"), "the camera's address or name"),
    (one(source="videotestsrc ! nonesuch"), 'door: no element "nonesuch"'),
    (one(source="videotestsrc patern=1"), 'no property "patern"'),
    (one(source="videotestsrc ! fakesink"), "could not link"),
    (one(source="rtspsrc location=rtsp://me:a s3cret@127.0.0.1/"), "door: "),
    (one(rate="5"), '"rate" must be frames a second'),
    (one(rate=SOURCE), 'not "rtsp://***"'),
    ({"cameras": [{SOURCE: "door"}]}, 'unknown key "rtsp://***"'),
    (one(rate=QUOTED), 'not "rtsp://***"'),
    ({"cameras": [{QUOTED: "door"}]}, 'unknown key "rtsp://***"'),
    (one(source="rtspsrc location=rtsp://me:12345 s3cret@127.0.0.1/"), "door: "),
    (one(rate=0), '"rate" must be frames a second'),
    (one(timeout=-1), '"timeout" must be seconds'),
    (one(settings={"stats": ["maen"]}), "maen"),
    (one(settings=[]), "settings"),
    (one(settings={"stream": "yard"}), 'sets "stream" itself'),
    (one(features={"Gain": 1}), '"features" is only for a genicam: source'),
    (one(source="genicam:Fake_1", features={"Gain": [1]}), '"Gain" must be a string, a number'),
    (one(source="genicam:Fake_1", features=["Gain"]), '"features" must be an object'),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_file_is_refused_with_its_cause(check, content, cause):
    done = check(content)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr, done.stderr
    assert done.stderr.count("\n") == 1 and "s3cret" not in done.stderr


@pytest.mark.parametrize("flags, cause", [
    ([], "--config FILE is missing"), (["--config"], "needs a value"),
    ([f"--source={SOURCE}"], "unknown flag"), ([SOURCE], "unexpected argument"),
    (["--config", "/absent"], "/absent: No such file"),
    (["--config", "/absent", "--socket", "x" * 108], "1 to 107 bytes"),
])
def test_a_bad_flag_is_refused_with_its_cause(flags, cause):
    need_capture()
    done = run([CAPTURE, *flags], text=True, env=ENVIRONMENT)
    assert done.returncode == 2 and cause in done.stderr and "s3cret" not in done.stderr
