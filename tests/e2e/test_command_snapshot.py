"""framestat snapshot."""

import io
import itertools
import select

import numpy as np
import pytest
from PIL import Image

from commands import framestat, running
from frames import raw_frame
from harness import FRAMESTAT, SANITIZER_REPORT, TIMEOUT

SPOT, REGION, PASS, FAIL = (255, 230, 0), (0, 220, 255), (0, 255, 100), (255, 70, 70)
SHAPE, ZOOM = (100, 150), 4
RAMP = np.tile(np.linspace(0, 1, SHAPE[1]), (SHAPE[0], 1))


@pytest.fixture
def camera(daemon, tmp_path):
    client = daemon.connect()
    client.daemon, client.folder = daemon, tmp_path
    return client


def snapshot(camera, frames, *flags, stream="cam", **settings):
    """Sends frames in turn until it has ended. Gives the caption's lines, and the PNG as an array."""
    camera.set(stream=stream, **settings)
    with running(FRAMESTAT, "snapshot", "--socket", camera.daemon.path, *flags, "--", stream,
                 cwd=camera.folder) as process:
        for frame in itertools.takewhile(lambda _: process.poll() is None, itertools.cycle(frames)):
            assert camera.ask(frame)["type"] == "frame"
            camera.silent(0.002)
        output, messages = process.communicate(timeout=TIMEOUT)
    assert process.returncode == 0 and not SANITIZER_REPORT.search(messages.decode()), messages
    path, = camera.folder.glob("*.png")
    return output.decode().splitlines(), np.array(Image.open(path))


def centres(png):
    """The colour in the middle of each of the frame's pixels."""
    return png[ZOOM // 2:SHAPE[0] * ZOOM:ZOOM, ZOOM // 2::ZOOM].astype(int)


def painted(png, colour):
    return (png[:SHAPE[0] * ZOOM] == colour).all(axis=2)


def gray8(samples):
    return raw_frame(np.uint8(samples), "gray8")


@pytest.mark.parametrize("format, dtype, low, high, odd", [
    ("gray8", "u1", 3, 152, 255), ("gray16", "<u2", 1000, 1400, 65535), ("gray16s", "<i2", -900, -300, 0),
    ("gray32s", "<i4", 0, 298, -2**31), ("gray32", "<u4", 0, 298, 2**32 - 1),
    ("gray32f", "<f4", -1e-9, 1e-9, 3e38)])
def test_any_sample_type_fills_the_greys_despite_hot_pixels_and_gaps(camera, format, dtype, low, high, odd):
    samples = (low + RAMP * (high - low)).astype(dtype)
    samples[0, :5 if abs(odd) < 1e9 else None] = odd
    greys = centres(snapshot(camera, [raw_frame(samples, format)], stats=[])[1])
    assert np.abs(greys[1:] - 255 * RAMP[1:, :, None]).max() <= 3


def test_a_range_sets_black_and_white_and_may_invert(camera):
    caption, png = snapshot(camera, [gray8(RAMP * 149)], "--range", "100,49", stats=[])
    assert caption[1] == "150x100 at 4:1, black 100, white 49"
    assert np.array_equal(centres(png)[0, :, 0], np.clip((100 - (RAMP[0] * 149).astype(int)) * 5, 0, 255))


def test_the_spots_are_those_of_the_picture(camera):
    places = [(10 + 3 * step, 10 + 5 * step) for step in range(25)]
    frames = []
    for y, x in places:
        frames.append(gray8(np.pad([[90, 90]], ((y, SHAPE[0] - y - 1), (x, SHAPE[1] - x - 2)))))
    caption, png = snapshot(camera, frames, stats=["spots"], threshold=50)
    y, x = places[int(caption[0].split()[2].strip(",")) % len(places)]
    middle = np.array([y + 0.5, x + 1]) * ZOOM - 0.5
    for colour in (255, 255, 255), SPOT:
        assert np.argwhere(painted(png, colour)).mean(axis=0) == pytest.approx(middle)
    assert caption[2:] == ["spots: 1 of 1 drawn"]


def test_a_spot_that_fills_the_picture_is_seen(camera):
    drawn = painted(snapshot(camera, [gray8(1 + RAMP * 99)], stats=["spots"], threshold=0)[1], SPOT)
    assert drawn[[0, -1]].all() and drawn[:, [0, -1]].all() and not drawn[2:-2, 2:-2].any()


@pytest.mark.parametrize("region, inside", [
    ({"x": 20, "y": 30, "width": 50, "height": 40}, lambda x, y: (abs(x - 45) < 25) & (abs(y - 50) < 20)),
    ({"x": 100, "y": 30, "width": 80, "height": 60, "shape": "ellipse"},
     lambda x, y: ((x - 140) / 40)**2 + ((y - 60) / 30)**2 <= 1),
    ({"polygon": [[-10**9, 40], [100, 40], [40, 101], [-10**9, 101]]},
     lambda x, y: (y > 40) & ((100 - x) * 61 > (y - 40) * 60))])
def test_outlines_run_around_the_samples_that_are_measured(camera, region, inside):
    png = snapshot(camera, [gray8(RAMP * 99)], stats=[], regions=[{"name": " ", **region}])[1]
    y, x = np.indices(SHAPE) + 0.5
    held = np.pad(np.kron(inside(x, y), np.ones((ZOOM, ZOOM), bool)), 2)
    squares = np.lib.stride_tricks.sliding_window_view(held, (3, 3))
    near_edge = (squares.any((2, 3)) & ~squares.all((2, 3)))[1:-1, 1:-1]
    drawn = painted(png, REGION)
    assert np.array_equal(drawn[2:-2, 2:-2], near_edge[2:-2, 2:-2]) and drawn[near_edge].all()


def test_verdicts_colour_their_regions(camera):
    regions = [{"name": name, "x": 60 * index, "y": 30, "width": 20, "height": 20}
               for index, name in enumerate(["a.b", "c", "d", "far\x1b"])]
    checks = [{"name": "dim", "figure": ["regions", "a.b", "mean"], "min": 50, "for": 0},
              {"name": "lit", "figure": "regions.c.mean", "min": 9}]
    caption, png = snapshot(camera, [gray8(RAMP * 99)], stats=["mean"], regions=regions, checks=checks)
    assert [tuple(png[40 * ZOOM, x * ZOOM]) for x in (20, 80, 140)] == [FAIL, PASS, REGION]
    assert caption[2:] == ["outside the frame: far?", "failed: dim", "alarms: dim"]
    assert (png[SHAPE[0] * ZOOM:] == FAIL).all(axis=2).any()


@pytest.mark.parametrize("shared", [True, False])
def test_what_is_left_out_is_tinted_or_owned_up_to(camera, shared):
    samples, mask = np.float32(RAMP), np.tri(*SHAPE, -50, bool)
    samples[0, 0] = np.nan
    camera.command("record", name="snapshot", shared=shared, measure=False)
    camera.ask(gray8(mask))
    caption, png = snapshot(camera, [raw_frame(samples, "gray32f")], stats=[], mask="snapshot",
                            valid=[None, 0.9])
    left_out = ~(samples <= 0.9)
    assert np.array_equal(np.ptp(centres(png), axis=2) > 0, left_out | mask & shared)
    total = (left_out | mask).sum()
    assert caption[2:] == ([f"left out: {total}"] if shared else
                           [f"left out: {total}, but {left_out.sum()} drawn",
                            "mask snapshot: not shared, so not drawn"])


@pytest.mark.parametrize("shape", [(1, 1), (1, 3000), (3000, 1)])
def test_odd_sizes_and_names(camera, shape):
    name = "../[tür]\\*" + "x" * 99
    caption, png = snapshot(camera, [gray8(np.full(shape, 200))], stream=name, stats=["spots"],
                            regions=[{"name": name, "x": 0, "y": 0, "width": 1, "height": 1}])
    assert caption[0].startswith(name) and (camera.folder / f"_._{name[3:]}.png").exists()
    assert png.shape[1] == max(600, shape[1]) and caption[1].endswith("black 0, white 400")


def test_standard_output_gets_the_png_alone(camera):
    camera.set(stream="cam")
    with running(FRAMESTAT, "snapshot", "--socket", camera.daemon.path, "cam", "-o", "-") as process:
        while not select.select([process.stdout], [], [], 0.01)[0]:
            camera.ask(gray8(RAMP * 99))
        output = process.communicate(timeout=TIMEOUT)[0]
    assert Image.open(io.BytesIO(output)).size[0] == 600 and output[-8:-4] == b"IEND"


def test_a_silent_stream_leaves_the_older_file(daemon, tmp_path):
    (tmp_path / "none.png").write_text("older")
    done = framestat(daemon.path, "snapshot", "none", "--timeout", "0.05", cwd=tmp_path, status=2)
    assert b'"none"' in done.stderr and (tmp_path / "none.png").read_text() == "older"
