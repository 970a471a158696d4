"""--check and --health, tune, learn and forget --stream, and docs/inspection.md."""

import contextlib
import math
import os
import re
import signal

import numpy as np
import pytest

from commands import encoded, framestat, printed, running
from harness import FRAMESTAT, ROOT, TIMEOUT, need_program
from test_command_csv import table

FRAME = b"P5 4 1 255\n\x00\x14\x28\x8c"  # its mean is 50
DARK = b"P5 1 1 9\n\0"


def send(daemon, *flags, status=0):
    reply, = printed(framestat(daemon.path, "send", *flags, input=FRAME, status=status))
    return reply


def tune(daemon, *flags):
    return printed(framestat(daemon.path, "tune", "cam", *flags))[0]


def test_conditions_mean_what_they_say(daemon):
    conditions = {
        "mean>50": False, "mean>=50": True, "mean<50": False, "mean<=50": True, "mean > 49.9999": True,
        "mean=50": True, "mean==51": False, "mean=50..60": True, "mean=-1e3..49.5": False, "mean=..50": True,
        "mean = 51 ..": False, "50<mean": False, "60>=mean": True, "49<mean<=50": True, "50<mean<60": False,
        "min>0": False, "min<0": False, "min>-0.5": True, "missed=0": True, "percentiles.2=140": True,
        "peak.x=3": True, "motion.identical=false": False}
    reply = send(daemon, *(f"--check={text}" for text in conditions), status=1)
    assert reply["failed"] == [text for text, passes in conditions.items() if not passes]


@pytest.mark.parametrize("text, check", [
    ("a b : mean=1..2 for 3", {"name": "a b", "figure": "mean", "min": 1, "max": 2, "for": 3}),
    ("max<=9,for=0.5s", {"name": "max<=9", "figure": "max", "max": 9, "for": 0.5}),
    ("for:regions.for.max>9 for 1 s",
     {"name": "for", "figure": "regions.for.max", "min": math.nextafter(9, 10), "for": 1}),
    ("motion.identical=TRUE",
     {"name": "motion.identical=TRUE", "figure": "motion.identical", "min": 1, "max": 1})])
def test_names_and_durations(daemon, text, check):
    tuned, = tune(daemon, "--region", "for=0,0,1,1", "--check", text)["settings"]["checks"]
    assert {key: value for key, value in tuned.items() if value is not None} == check


@pytest.mark.parametrize("flag, health", [
    ("--health", {"for": 2, "frozen": 30, "offline": 10, "ignore": []}),
    ("--health=for=5s, offline=60,ignore=dark,frozen",
     {"for": 5, "offline": 60, "ignore": ["dark", "frozen"]})])
def test_health_and_its_keys(start_daemon, flag, health):
    daemon = start_daemon()
    assert send(daemon, flag, "--stream", "cam")["alarms"] == []
    status = daemon.connect().command("status", stream="cam", settings=True)
    assert status["streams"]["cam"]["settings"]["health"].items() >= health.items()
    assert "alarms" not in send(daemon, flag, "--health=off")


def test_checks_bring_their_statistics_along(daemon):
    reply = send(daemon, "--check", "regions.a.b.sum=60", "--check", "regions.a.max=0", "--check", "mean=50",
                 "--region", "a=0,0,1,1", "--region", "a.b=1,0,2,1", "--region-stats", "a.b=min")
    assert reply["pass"] and {"mean", "max"} <= set(reply) and not {"sum", "count"} & set(reply)
    assert reply["regions"]["a.b"] == {"width": 2, "height": 1, "sum": 60, "min": 20}
    reply = send(daemon, "--check", "channels.y.max=140", "--channels", "each", "--stats", "sum")
    assert reply["pass"] and reply["channels"]["y"]["sum"] == 200


def test_only_a_failed_frame_gives_exit_status_1(daemon):
    tricky = ["--stream", ',"pass":false', "--region", "pass=9,9,1,1"]
    assert send(daemon, *tricky, "--check", "mean=50")["pass"]
    done = framestat(daemon.path, "send", "--check", "mean>9", input=FRAME + DARK + FRAME, status=1)
    assert [reply["pass"] for reply in printed(done)] == [True, False, True] and b"1 of 3" in done.stderr
    assert b"maen" in framestat(daemon.path, "send", "--check", "maen>9", status=2).stderr


def test_csv_has_the_verdicts(daemon, tmp_path):
    for name, data in {"good": FRAME, "dark": DARK, "cut": FRAME[:-1]}.items():
        (tmp_path / name).write_bytes(data)
    rows = table(framestat(daemon.path, "send", "--csv", "--check", "=a,b: mean>9 for 0", "--health",
                           "good", "dark", "cut", "gone", cwd=tmp_path, status=1).stdout)
    assert [(row["pass"], row["failed"], row["alarms"], row["other"]) for row in rows] == [
        ("true", "[]", "[]", ""), ("false", '["=a,b"]', '["=a,b"]', ""), *[("false", "", "", "")] * 2]
    assert float(rows[1]["health.highlights"]) == 0


def test_tuning_adds_up_and_is_lifted(start_daemon):
    daemon = start_daemon()
    assert tune(daemon) == {"type": "ok", "revision": 0, "settings": {}}
    tune(daemon, "--threshold", "10", "--stats", "sum", "--min-area", "2", "--region", "a=0,0,1,1")
    assert set(tune(daemon, "--check", "mean>60")["settings"]["stats"]) == {"sum", "mean"}
    reply = send(daemon, "--stream", "cam", "--stats", "count", status=1)
    assert [reply[key] for key in ("revision", "count", "sum", "failed")] == [2, 3, 200, ["mean>60"]]
    assert tune(daemon)["revision"] == 2

    left = tune(daemon, "--lift", "check,min-area", "--lift", "regions")["settings"]
    assert set(left) == {"threshold", "stats"}
    assert tune(daemon, "--lift", "all", "--check", "max>0")["settings"]["stats"] == ["max"]
    assert tune(daemon, "--lift", "all")["settings"] == {}
    assert "revision" not in send(daemon, "--stream", "cam")


def test_tune_takes_only_references_that_are_there(start_daemon):
    daemon = start_daemon()
    for flags, words in [(["--mask", "gaps"], b"record first"), (["--filter", "correct=d.npy"], b"no files"),
                         (["--lift", "treshold"], b"treshold"), (["--stats", "image"], b"image")]:
        assert words in framestat(daemon.path, "tune", "cam", *flags, status=2).stderr
    framestat(daemon.path, "record", "gaps", input=b"P5 4 1 1\n\0\0\0\1")
    assert tune(daemon, "--mask", "gaps")["revision"] == 1
    assert send(daemon, "--stream", "cam", "--stats", "sum")["sum"] == 60


def test_learn_accepts_a_new_scene_and_forget_retires_the_camera(start_daemon):
    daemon = start_daemon()
    tune(daemon, "--health=for=0,ignore=frozen,offline")
    camera = daemon.connect()
    camera.set(stream="cam", stats=[])
    clock = iter(range(1000))

    def alarms(seed):
        scene = np.random.default_rng(seed).integers(40, 220, (15, 20), np.uint8).repeat(16, 0).repeat(16, 1)
        header = b'{"width":320,"height":240,"captured":%f}\n'
        return [camera.ask(header % (next(clock) / 4) + scene.tobytes()) for _ in range(16)][-1].get("alarms")

    assert (alarms(1), alarms(2)) == ([], ["scene_change"])
    framestat(daemon.path, "learn", "cam")
    assert (alarms(2), alarms(1)) == ([], ["scene_change"])
    framestat(daemon.path, "forget", "--stream", "cam")
    assert tune(daemon)["settings"] == {} and alarms(1) is None


@pytest.mark.parametrize("arguments", ["tune cam", "learn cam", "forget --stream cam", "snapshot cam"])
def test_they_need_control(start_daemon, arguments):
    daemon = start_daemon(config={"listeners": [{"path": "door", "control": False}]})
    assert b"needs control" in framestat(daemon.path, *arguments.split(), status=2).stderr


@pytest.mark.parametrize("flags, check", [("--health --stats mean", "order"), ("--check mean>999", "repeat"),
                                          ("--check count>0,for=0", "repeat_count")])
def test_bench_takes_checks_and_health(daemon, tmp_path, flags, check):
    (tmp_path / "a").write_bytes(encoded(np.eye(64, dtype=np.uint8) * 255, "JPEG"))
    done = framestat(daemon.path, "bench", "--json", "--warmup=0", "--frames=20", "--working-set=1",
                     *flags.split(), tmp_path / "a")
    assert printed(done)[0]["check"] == check


def test_the_worked_uses_print_what_the_page_shows(start_daemon, tmp_path):
    need_program("ffmpeg"), need_program("jq")
    blocks = re.findall(r"^```(sh|)\n(.*?)^```\n", (ROOT / "docs/inspection.md").read_text(), re.M | re.S)
    script, shown = ("".join(text for kind, text in blocks if kind == wanted) for wanted in ("sh", ""))
    environment = os.environ | {"FRAMESTAT_SOCKET": str(start_daemon().path),
                                "PATH": f"{FRAMESTAT.parent}:{os.environ['PATH']}"}
    with running("bash", "-e", "-c", script, cwd=tmp_path, env=environment, start_new_session=True) as shell:
        try:
            output, messages = shell.communicate(b"", TIMEOUT)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    lines = shown.splitlines()
    assert messages.decode().splitlines() == [line for line in lines if line.startswith("framestat:")]
    assert output.decode().splitlines() == [line for line in lines if not line.startswith("framestat:")]
    assert shell.returncode == 0 and (tmp_path / "line-1.png").exists()
