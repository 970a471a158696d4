"""framestat send --csv."""

import csv
import io
import json

import numpy as np
import pytest

from commands import encoded, framestat, running
from frames import json_line
from harness import FRAMESTAT, TIMEOUT

NOISE = np.random.default_rng(0).integers(0, 256, (24, 40, 3), np.uint8)
GRAY, COLOUR, BLACK = (encoded(samples, "PPM") for samples in (NOISE[..., 0], NOISE, NOISE[..., 0] * 0))


def table(output):
    """The rows, each of which must fill the header."""
    assert output.endswith(b"\r\n") and output.count(b"\n") == output.count(b"\r\n")
    header, *rows = csv.reader(io.StringIO(output.decode(), newline=""), strict=True)
    assert len(set(header)) == len(header)
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.fixture
def send(daemon, tmp_path):
    def send(files, *flags, **options):
        for name, data in files.items():
            if data is not None:
                (tmp_path / name).write_bytes(data)
        return framestat(daemon.path, "send", *flags, "--", *files, cwd=tmp_path, **options).stdout
    return send


def literal(text):
    """JSON with its numbers as they were written."""
    return json.loads(text, parse_int=str, parse_float=str)


def flattened(value, path=""):
    if isinstance(value, (dict, list)):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flattened(inner, f"{path}{key}.")
    elif value is not None:
        yield path[:-1], json.dumps(value) if isinstance(value, bool) else value


@pytest.mark.parametrize("flags", ["", "--channels each", "--filter subsample --valid ,250"])
def test_rows_hold_the_lines_figures_digit_for_digit(send, flags):
    flags = ["--stats", "count,mean,percentiles,centroid,motion,peak,net,spots,beam,row_means",
             "--stream", "cam", "--threshold", "200,250", "--region", "out=99,99,5,5",
             "--ellipse", "a.b=1,1,20,20", "--region-stats", "a.b=count,block_sums",
             "--region-threshold", "a.b=9", *flags.split()]
    files = {"black": encoded(NOISE * 0, "PPM"), "noise": COLOUR, "dim": encoded(NOISE // 2, "PPM")}
    rows = table(send(files, "--csv", *flags))
    for row, line in zip(rows, send(files, *flags).splitlines(), strict=True):
        cells = {key: literal(cell) if cell[0] == "[" else cell for key, cell in row.items() if cell}
        assert dict(flattened(cells)) | {"time": 0} == dict(flattened(literal(line))) | {"time": 0}
    plane = "channels.g." if "each" in flags else ""
    for column in "centroid.x", "motion.box.3":
        assert rows[0][plane + column] == "" != rows[1][plane + column]
    assert all(plane + name in rows[0] for name in ("count.1", "regions.out.beam.angle", "regions.a.b.count"))


def test_64_bit_integers_and_negative_figures_stay_numbers(send):
    samples = np.full((2049, 2049), -2**31 + 1, "<i4")
    header = {"width": 2049, "height": 2049, "format": "gray32s", "number": 2**64 - 1, "id": -2**63}
    row, = table(send({"a": json_line(header) + samples.tobytes()}, "--csv", "--stats", "sum,min"))
    assert [row[key] for key in ("sum", "min", "number", "id")] == [
        str(number) for number in (samples.sum(dtype=np.int64), samples.min(), 2**64 - 1, -2**63)]


@pytest.mark.parametrize("text, cell", [
    ("=1+1", "'=1+1"), ("+a", "'+a"), ("-2", "'-2"), ("@SUM(A1)", "'@SUM(A1)"), (" =a", "' =a"),
    ("\t=a", "'\\u0009=a"), ("a\r\n=b\x1b\x9b", "a\\u000d\\u000a=b\\u001b\\u009b"), ("'a", "''a"),
    ("007", "'007"), ("1e5", "'1e5"), ("TRUE", "'TRUE"), ('a,"b";=c', 'a,"b";=c'), ("01.pgm", "01.pgm"),
    ("＝a", "'＝a"), ("tür\\1", "tür\\1"),
    *((text, "'" + text) for text in ("MAR1", "1-Jan", "1 Jan", "Sept2", "March 3, 2024", "9 pm", "1:30 a",
                                      "2024-03-01T12:00Z", "2024年3月1日", "€5", "#NUM!")),
    *((text, text) for text in ("cam1", "a1", "mar", "marker1", "ma1", "1-Jan.pgm", "2nd", "märz_cam1"))])
def test_text_stays_text(send, text, cell):
    frame = json_line({"width": 1, "height": 1, "id": text}) + b"x"
    flags = ["--csv", "--stats", "max", "--stream", text, "--region", f"{text}=0,0,1,1"]
    row, = table(send({text: frame}, *flags))
    assert (row["file"], row["stream"], row["id"], row["other"]) == (cell, cell, cell, "")
    assert row[f"regions.{cell.removeprefix(chr(39))}.max"] == "120"


@pytest.mark.parametrize("channels, column", [("luma", "max"), ("each", "channels.r.max")])
def test_errors_have_rows_and_change_no_column(send, channels, column):
    flags = ["--csv", "--stats", "max", "--channels", channels]
    rows = table(send({"gone": None, "cut": COLOUR[:-1], "good": COLOUR, "empty": b""}, *flags, status=1))
    assert [(row["file"], row["type"], row["code"]) for row in rows] == [
        ("gone", "error", ""), ("cut", "error", "truncated"), ("good", "frame", ""), ("empty", "error", "")]
    assert [bool(row["message"]) != bool(row[column]) for row in rows] == [True] * 4
    assert list(rows[0]) == list(table(send({"good": COLOUR}, *flags))[0])
    assert "No such file" in table(send({"gone": None}, *flags, status=1))[0]["message"]


def test_figures_without_a_column_are_kept(send):
    _, row = table(send({"gray": GRAY, "colour": COLOUR}, "--csv", "--stats", "sum", "--channels", "each"))
    assert json.loads(row["other"])["channels.b"]["sum"] == NOISE[..., 2].sum()


def test_a_live_pipe_gets_each_row_at_once(daemon):
    with running(FRAMESTAT, "send", "--socket", daemon.path, "--csv", "--stats", "sum") as sender:
        sender.stdin.write(BLACK)
        assert table(sender.stdout.readline() + sender.stdout.readline())[0]["sum"] == "0"


def test_rows_that_wait_for_the_channels_outlast_the_daemon(start_daemon, tmp_path):
    daemon = start_daemon()
    with running(FRAMESTAT, "send", "--socket", daemon.path, "--csv", "--channels", "each", "gone", "-",
                 cwd=tmp_path) as sender:
        assert b"gone" in sender.stderr.readline()
        daemon.kill()
        assert sender.wait(TIMEOUT) == 3
        assert table(sender.stdout.read())[0]["file"] == "gone"
