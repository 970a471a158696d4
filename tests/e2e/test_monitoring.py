"""Metrics, alert rules and units, and the pipelines of docs/monitoring.md."""

import os
import re
import select
import shlex
import signal

import pytest

from brokers import Broker
from commands import framestat, running
from containers import jpeg
from frames import random_frame
from harness import FRAMESTAT, ROOT, TIMEOUT, need_program, parse_line, run
from observed import laser, pixel

MONITORING = ROOT / "monitoring"


def samples_of(metrics):
    return dict(line.rsplit(" ", 1) for line in metrics.decode().splitlines() if line[0] != "#")


def assert_accepted(metrics):
    done = run([need_program("promtool"), "check", "metrics"], input=metrics)
    assert (done.returncode, done.stdout + done.stderr) == (0, b"")


@pytest.fixture
def metrics(daemon):
    everything = ["count", "sum", "mean", "stddev", "min", "max", "sharpness", "centroid", "motion"]
    daemon.exchange(b"P5 2 1 255\n\x02\x05", b"P5 2 1 255\n\x02\x05", stream='a"\\\né', stats=everything)
    daemon.exchange(b"P6 1 1 255\n\x01\x02\x03", stream="rgb", channels="each", threshold=[1, 2])
    daemon.exchange(random_frame(1, format="gray32f"), stream="floats", stats=everything)
    return framestat(daemon.path, "status", "--prometheus").stdout


def test_metrics_hold_the_status(daemon, metrics):
    samples = samples_of(metrics)
    assert float(samples["framestat_frames_total"]) == daemon.status()["frames"]
    assert samples.items() >= {
        "framestat_up": "1",
        r'framestat_stream_mean{stream="a\"\\\né"}': "3.5",
        r'framestat_stream_motion_identical{stream="a\"\\\né"}': "1",
        'framestat_stream_connected{stream="rgb"}': "0",
        'framestat_stream_samples_above{stream="rgb",channel="g",threshold_index="0"}': "1",
        'framestat_stream_samples_above{stream="rgb",channel="g",threshold_index="1"}': "0"}.items()


def test_promtool_accepts_the_metrics(metrics):
    assert_accepted(metrics)


def test_metrics_hold_beams_missed_frames_and_references(start_daemon):
    daemon = start_daemon()
    _, samples, reply = laser(daemon)
    metrics = framestat(daemon.path, "status", "--prometheus").stdout
    found = re.findall(r'^framestat_(\w+)\{(?:stream="laser"|reference="dark")\} (.*)',
                       metrics.decode(), re.M)
    assert {name: float(value) for name, value in found}.items() >= {
        "stream_missed_total": 7, "stream_min": samples.min(), "stream_peak_value": samples.max(),
        "stream_peak_x": 40, "stream_peak_y": 20, "stream_spots": 1, "stream_net": reply["net"],
        **{"stream_beam_" + key.replace("total", "weight"): value for key, value in reply["beam"].items()},
        "reference_frames": 2, "reference_width_pixels": 64, "reference_height_pixels": 48}.items()
    assert_accepted(metrics)


def test_metrics_hold_verdicts_alarms_and_regions(start_daemon):
    daemon = start_daemon()
    regions = [pixel('c"ap', 1), pixel("out", 9)]
    checks = [{"name": "lo\nw", "figure": "mean", "min": 10, "for": 0},
              {"name": "high", "figure": "mean", "max": 200, "for": 0}]
    line = daemon.connect()
    line.set(stream="line", stats=["mean", "count"], threshold=[1, 7], regions=regions, checks=checks)
    for pixels in b"\x20\x20", b"\x00\x00", b"\x02\x05":
        line.ask(b"P5 2 1 255\n" + pixels)
    daemon.exchange(b"P6 2 1 255\n\x01\x02\x03\x04\x05\x06", stream="rgb", channels="each", stats=["max"],
                    regions=regions)
    daemon.exchange(jpeg(1).data, stream="photo")
    daemon.connect().command("tune", stream="later", settings={"threshold": 1})
    metrics = framestat(daemon.path, "status", "--prometheus").stdout
    samples = samples_of(metrics)
    assert samples.items() >= {
        'framestat_stream_failed_total{stream="line"}': "2",
        'framestat_stream_senders{stream="line"}': "1",
        r'framestat_stream_alarm{stream="line",alarm="lo\nw"}': "1",
        'framestat_stream_alarm{stream="line",alarm="high"}': "0",
        'framestat_stream_mean{stream="line"}': "3.5",
        r'framestat_region_mean{stream="line",region="c\"ap"}': "5",
        r'framestat_region_samples_above{stream="line",region="c\"ap",threshold_index="1"}': "0",
        r'framestat_region_max{stream="rgb",channel="g",region="c\"ap"}': "5",
        'framestat_stream_revision{stream="later"}': "1"}.items()
    assert sum(int(samples[f'framestat_decoded_total{{decoder="{where}"}}']) for where in ("gpu", "cpu")) == 1
    assert not re.search(rb'region="out"|timestamp_seconds\{stream="later"', metrics)
    used = set(re.findall(r"framestat_\w+", (MONITORING / "alerts.yml").read_text()))
    assert used <= {name.partition("{")[0] for name in samples}
    assert_accepted(metrics)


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
    assert_accepted(metrics)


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
    units = {tmp_path / source.name.removesuffix(".in"): source for source in MONITORING.glob("framestat-*")}
    for unit, source in units.items():
        unit.write_text(source.read_text().replace("@command@", str(FRAMESTAT)))
    need_program("systemctl")
    done = run([need_program("systemd-analyze"), "verify", "--man=no", *units], text=True)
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
    broker = closing(Broker(tmp_path))
    consumer = [*broker.client("mosquitto_sub"), "-t", "framestat/#"]
    line = first_line_through("mosquitto_pub", consumer, daemon, closing, BROKER=f"127.0.0.1:{broker.port}")
    assert (line["stream"], line["mean"]) == ("cam-door", 3.5)


def test_watch_into_kafka(daemon, closing):
    kcat = need_program("kcat")
    cluster = closing(running(kcat, "-C", "-b", "127.0.0.1:1", "-X", "test.mock.num.brokers=1", "-t", "idle"))
    address = next(line for line in cluster.stderr if b"replaced with" in line).split()[-1].decode()
    consumer = [kcat, "-C", "-u", "-q", "-b", address, "-t", "framestat", "-o", "beginning"]
    line = first_line_through("kcat", consumer, daemon, closing, BROKER=address)
    assert (line["stream"], line["mean"]) == ("cam-door", 3.5)
