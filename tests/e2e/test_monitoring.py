"""Metrics and alert rules, and the recipes of docs/monitoring.md."""

import os
import re
import select
import shlex
import signal
import socket

import pytest

from commands import framestat, running, signed_beam
from frames import random_frame, raw_frame
from harness import BUILD, FRAMESTAT, ROOT, TIMEOUT, need_program, parse_line, run

MONITORING = ROOT / "monitoring"


@pytest.fixture
def metrics(daemon):
    everything = ["count", "sum", "mean", "stddev", "min", "max", "sharpness", "centroid", "motion"]
    daemon.exchange(b"P5 2 1 255\n\x02\x05", b"P5 2 1 255\n\x02\x05", stream='a"\\\né', stats=everything)
    daemon.exchange(b"P6 1 1 255\n\x01\x02\x03", stream="rgb", channels="each", threshold=[1, 2])
    daemon.exchange(random_frame(1, format="gray32f"), stream="floats", stats=everything)
    return framestat(daemon.path, "status", "--prometheus").stdout


def test_metrics_hold_the_status(daemon, metrics):
    samples = dict(line.rsplit(" ", 1) for line in metrics.decode().splitlines() if line[0] != "#")
    assert float(samples["framestat_frames_total"]) == daemon.status()["frames"]
    assert samples.items() >= {
        "framestat_up": "1",
        r'framestat_stream_mean{stream="a\"\\\né"}': "3.5",
        r'framestat_stream_motion_identical{stream="a\"\\\né"}': "1",
        'framestat_stream_connected{stream="rgb"}': "0",
        'framestat_stream_samples_above{stream="rgb",channel="g",threshold_index="0"}': "1",
        'framestat_stream_samples_above{stream="rgb",channel="g",threshold_index="1"}': "0"}.items()
    used = set(re.findall(r"framestat_\w+", (MONITORING / "alerts.yml").read_text()))
    assert used <= {name.partition("{")[0] for name in samples}


def test_promtool_accepts_the_metrics(metrics):
    done = run([need_program("promtool"), "check", "metrics"], input=metrics)
    assert (done.returncode, done.stdout + done.stderr) == (0, b"")


def test_metrics_hold_beams_missed_frames_and_references(start_daemon):
    daemon, samples = start_daemon(), signed_beam()
    client = daemon.connect()
    client.command("record", name="dark", shared=True, frames=2)
    client.set(stream="cam", stats=["min", "peak", "net", "spots", "beam"], threshold=-500)
    for number in 3, 11:
        reply = client.ask(raw_frame(samples, "gray16s").message(number=number))
    metrics = framestat(daemon.path, "status", "--prometheus").stdout
    found = re.findall(r'^framestat_(\w+)\{(?:stream="cam"|reference="dark")\} (.*)', metrics.decode(), re.M)
    assert {name: float(value) for name, value in found}.items() >= {
        "stream_missed_total": 7, "stream_min": samples.min(), "stream_peak_value": samples.max(),
        "stream_peak_x": 40, "stream_peak_y": 20, "stream_spots": 1, "stream_net": reply["net"],
        **{"stream_beam_" + key.replace("total", "weight"): value for key, value in reply["beam"].items()},
        "reference_frames": 2, "reference_width_pixels": 64, "reference_height_pixels": 48}.items()
    done = run([need_program("promtool"), "check", "metrics"], input=metrics)
    assert (done.returncode, done.stdout + done.stderr) == (0, b"")


def test_labels_hold_no_control_characters_and_stay_distinct(daemon):
    controls = "".join(map(chr, [*range(1, 32), *range(0x7f, 0xa0)]))
    labels = {"\x1b[2J\r": r"\\u001b[2J\\u000d", "\x7f\x9b\xa0": "\\\\u007f\\\\u009b\xa0",
              "\x1b": r"\\u001b", r"\u001b": r"\\u005cu001b", r"\u005cu001b": r"\\u005cu005cu001b",
              "\\\x1b": r"\\\\u001b", r"C:\users\tür": r"C:\\users\\tür"}
    for name in [*labels, controls]:
        daemon.exchange(b"P5 1 1 255\nx", stream=name)
    metrics = framestat(daemon.path, "status", "--prometheus", "--daemon", "a\x07\udc9b").stdout
    assert set(metrics.decode()) & set(controls) == {"\n"}
    series = re.findall(r'stream_frames_total\{daemon="(.*)",stream="(.*)"\} 1\n', metrics.decode())
    assert {name for name, _ in series} == {r"a\\u0007\\udc9b"}
    assert {stream for _, stream in series} > set(labels.values())
    done = run([need_program("promtool"), "check", "metrics"], input=metrics)
    assert (done.returncode, done.stdout + done.stderr) == (0, b"")


def test_the_alert_rules_pass_their_tests():
    done = run([need_program("promtool"), "test", "rules", MONITORING / "alerts_test.yml"], text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_units_command_writes_a_file_even_without_a_daemon(daemon, tmp_path):
    unit = (MONITORING / "framestat-metrics.service.in").read_text()
    _, *arguments, _ = shlex.split(re.search("ExecStart=(.*)", unit)[1])
    file = tmp_path / "framestat.prom"
    framestat(daemon.path, *arguments, file, umask=0o022)
    assert "\nframestat_up 1\n" in file.read_text() and file.stat().st_mode & 0o777 == 0o644
    tolerated = int(re.search("SuccessExitStatus=(.*)", unit)[1])
    framestat(daemon.folder / "none", *arguments, file, "--daemon", "gpu1", status=tolerated)
    assert file.read_text().endswith('\nframestat_up{daemon="gpu1"} 0\n')
    assert list(tmp_path.iterdir()) == [file]
    assert b"cannot write" in framestat(daemon.path, *arguments, tmp_path / "no/folder", status=1).stderr


def test_systemd_accepts_the_units(tmp_path):
    service, timer = tmp_path / "framestat-metrics.service", tmp_path / "framestat-metrics.timer"
    template = (MONITORING / "framestat-metrics.service.in").read_text()
    service.write_text(template.replace("@command@", str(BUILD / "client/framestat")))
    timer.write_text((MONITORING / timer.name).read_text())
    need_program("systemctl")
    done = run([need_program("systemd-analyze"), "verify", "--man=no", service, timer], text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def first_line_through(recipe, consumer, daemon, closing, **variables):
    """Runs the documented pipeline that holds `recipe`, and sends frames until the consumer prints one."""
    page = (ROOT / "docs/monitoring.md").read_text()
    pipeline, = re.findall(rf"^framestat watch .*\| {recipe} .*", page, re.M)
    variables |= {"FRAMESTAT_SOCKET": str(daemon.path), "PATH": f"{FRAMESTAT.parent}:{os.environ['PATH']}"}
    consumer = closing(running(*consumer))
    client = daemon.connect()
    client.set(stream="cam-door", stats=["mean"])
    with running("sh", "-c", pipeline, env=os.environ | variables, start_new_session=True) as shell:
        try:
            for _ in range(TIMEOUT * 10):
                client.ask(b"P5 2 1 255\n\x02\x05")
                if select.select([consumer.stdout], [], [], 0.1)[0]:
                    return parse_line(consumer.stdout.readline())
        finally:
            os.killpg(shell.pid, signal.SIGKILL)
    pytest.fail("no line came through")


def test_watch_into_mosquitto(daemon, closing, tmp_path):
    broker = need_program("/usr/sbin/mosquitto")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    (tmp_path / "conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    assert any(b"running" in line for line in closing(running(broker, "-c", tmp_path / "conf")).stderr)
    consumer = [need_program("mosquitto_sub"), "-h", "127.0.0.1", "-p", port, "-t", "framestat/#"]
    line = first_line_through("mosquitto_pub", consumer, daemon, closing, BROKER=f"127.0.0.1:{port}")
    assert (line["stream"], line["mean"]) == ("cam-door", 3.5)


def test_watch_into_kafka(daemon, closing):
    kcat = need_program("kcat")
    cluster = closing(running(kcat, "-C", "-b", "127.0.0.1:1", "-X", "test.mock.num.brokers=1", "-t", "idle"))
    address = next(line for line in cluster.stderr if b"replaced with" in line).split()[-1].decode()
    consumer = [kcat, "-C", "-u", "-q", "-b", address, "-t", "framestat", "-o", "beginning"]
    line = first_line_through("kcat", consumer, daemon, closing, BROKER=address)
    assert (line["stream"], line["mean"]) == ("cam-door", 3.5)
