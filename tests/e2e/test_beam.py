"""`beam`, on beams whose size and tilt are known."""

import math

import numpy as np
import pytest

import frames
import oracle
from expect import Angle, Near, Undecided, assert_matches
from measuring import HALF, check, region


def gaussian(major, minor, angle, x=170.3, y=140.8, shape=(300, 360)):
    """Its peak is 1, its diameters are at 1/e², and its angle is anticlockwise on the screen."""
    down, across = np.indices(shape) - np.array([y, x])[:, None, None]
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return np.exp(-8 * (((across * cos - down * sin) / major)**2 + ((across * sin + down * cos) / minor)**2))


def beam_of(daemon, samples, references=None, **settings):
    expected = oracle.measure(samples, references=references, stats=["beam"], **settings)
    assert not isinstance(expected["beam"], Undecided)
    return check(daemon, [samples], references, stats=["beam"], **settings)[0]["beam"]


def near(value, share):
    return Near(value, share * value)


@pytest.mark.parametrize("clip", [3, False])
@pytest.mark.parametrize("dtype, peak, background", [("uint16", 60000, 100), ("int16", 60000, -30000),
                                                     ("uint32", 10**6, 4 * 10**9), ("int32", 4e9, -2e9),
                                                     ("float32", 1e-20, 0), ("float32", 1e30, -1e29)])
def test_a_tilted_beam(daemon, dtype, peak, background, clip):
    for angle in (0, 30, -60, 90):
        samples = background + peak * gaussian(80, 30, angle)
        beam = beam_of(daemon, (samples if dtype == "float32" else samples.round()).astype(dtype), clip=clip)
        width = math.hypot(80 * math.cos(math.radians(angle)), 30 * math.sin(math.radians(angle)))
        assert_matches(beam, {"x": Near(170.3, 0.01), "y": Near(140.8, 0.01), "major": near(80, 1e-3),
                              "minor": near(30, 1e-3), "width": near(width, 1e-3), "converged": True,
                              "angle": Angle(angle, 0.01), "total": near(peak * math.pi * 80 * 30 / 8, 1e-3)})


def test_clipping_narrows_a_noisy_beam_and_the_strict_standard_does_not(daemon):
    noise = np.random.default_rng(0).normal(500, 10, (900, 900))
    samples = (noise + 3000 * gaussian(80, 80, 0, 450, 450, noise.shape)).round().astype(np.uint16)
    strict, default, hard = (beam_of(daemon, samples, clip=clip)["width"] for clip in (False, 3, 30))
    assert hard < 72 and hard < default < 80 and strict == pytest.approx(80, rel=0.03)


@pytest.mark.parametrize("clip", [3, False])
@pytest.mark.parametrize("dtype", ["uint8", "uint32", "float32"])
def test_a_point_and_lines(daemon, dtype, clip):
    steps, length = np.arange(21), 4 * math.sqrt((21**2 - 1) / 12)
    for (down, across), expected in [
        ((0, 0), {"x": 1203, "y": 40, "width": 0, "height": 0, "major": 0, "angle": 0}),
        ((0, 1), {"width": length, "height": 0, "major": length, "angle": 0}),
        ((1, 0), {"width": 0, "height": length, "major": length, "angle": -90}),
        ((1, 1), {"major": length * math.sqrt(2), "angle": -45.0}),
        ((-1, 3), {"major": length * math.sqrt(10), "angle": math.degrees(math.atan(1 / 3))}),
    ]:
        samples = np.full((90, 1400), 7, dtype)
        samples[40 + down * steps, 1203 + across * steps] = 2**32 - 1 if dtype == "uint32" else 250
        assert_matches(beam_of(daemon, samples, clip=clip),
                       {**expected, "minor": Near(0, 1e-3), "background": 7, "converged": True})


def test_a_round_beam_has_no_tilt(daemon):
    beam = beam_of(daemon, (255 * gaussian(60, 60, 0, 170, 140)).round().astype(np.uint8))
    assert (beam["angle"], beam["major"]) == (0, beam["minor"])


def test_the_window_sheds_a_stray_reflection(daemon):
    samples = (1000 * gaussian(20, 20, 0) + 30 * gaussian(5, 5, 0, 300, 50)).round().astype(np.uint16)
    assert_matches(beam_of(daemon, samples), {"x": Near(170.3, 0.01), "width": near(20, 0.01)})


def test_a_window_that_still_shrinks_after_eleven_rounds(daemon):
    """Each round sheds only the outermost pair of specks."""
    for pairs, converged in ((9, True), (10, False)):
        samples = np.zeros((1, 20001), np.float32)
        samples[0, 10000] = 1
        for distance in 2 * 2**np.arange(pairs):
            samples[0, [10000 - distance, 10000 + distance]] = 0.005
        assert beam_of(daemon, samples)["converged"] is converged


@pytest.mark.parametrize("side, corner", [(28, 1), (29, 2), (200, 7), (201, 8)])
def test_the_size_of_the_corners(daemon, side, corner):
    """35 × 200 / 1000 is 7, where 0.035 × 200 in doubles is a little more."""
    from_edge = np.minimum(np.arange(side), np.arange(side)[::-1])
    samples = np.tile(from_edge.astype(np.uint8), (3, 1))
    assert beam_of(daemon, samples, clip=0.7)["background"] == (corner - 1) / 2


def test_where_there_is_no_beam(daemon):
    flat = np.full((40, 60), 100, np.uint8)
    spot = flat.copy()
    spot[20, 30] = 200
    assert beam_of(daemon, flat) is None
    assert beam_of(daemon, flat.astype(np.float32) / 1000) is None
    assert beam_of(daemon, spot, valid=[101, None]) is None, "the corners have no sample"
    spot[20, 31], spot[20, 28] = 200, 90
    assert beam_of(daemon, spot)["total"] == 200
    assert beam_of(daemon, spot, clip=False) is None, "a negative weight makes the variance negative"
    spot[20, 28:30] = 0
    assert beam_of(daemon, spot, clip=False) is None, "the total is 0"


def test_a_masked_hot_pixel_and_corner_change_nothing(daemon):
    clean = (20 + 200 * gaussian(50, 25, 20)).round().astype(np.uint8)
    spoiled = clean.copy()
    spoiled[:30, :30] = spoiled[100, 230] = 255
    assert beam_of(daemon, spoiled, {"mask": spoiled != clean}, mask="mask") == beam_of(daemon, clean)


def test_sizes_are_in_pixels_of_the_frame(daemon):
    samples = (10 + 240 * gaussian(80, 40, 25)).round().astype(np.uint8)
    known = {"x": Near(170.3, 0.05), "y": Near(140.8, 0.05), "major": near(80, 0.02), "minor": near(40, 0.02),
             "angle": Angle(25, 0.2)}
    [reply] = check(daemon, [samples], stats=["beam"], filters=[HALF],
                    regions=[region("a", 51, 41, 250, 200)])
    assert_matches([reply["beam"], reply["regions"]["a"]["beam"]], [known] * 2)
    frame = frames.raw_frame({"y": samples, "u": samples[:, ::2], "v": samples[:, ::2]}, "yuv422p")
    assert_matches(check(daemon, [frame], stats=["beam"], channels="each")[0]["channels"]["u"]["beam"], known)
