"""`spots`, on patterns that are hard to label."""

import numpy as np
import pytest

import frames
from expect import assert_matches
from measuring import HALF, check, region


def spots_of(daemon, samples, references=None, **settings):
    [reply] = check(daemon, [samples], references, **{"stats": ["spots"], "threshold": 0, **settings})
    return reply["spots"]


def spiral(height, width):
    """One line that winds inwards, a sample apart from itself."""
    samples = np.zeros((height, width), bool)
    for ring in range(0, min(height, width) // 2 - 1, 2):
        top, left, bottom, right = ring, ring, height - 1 - ring, width - 1 - ring
        samples[top, max(left - 2, 0):right + 1] = samples[top:bottom + 1, right] = True
        samples[bottom, left:right + 1] = samples[top + 2:bottom + 1, left] = True
    return samples


Y, X = np.indices((203, 301))
PATTERNS = {
    "spiral": (spiral(*Y.shape), 1),
    "comb": ((X % 2 == 0) | (Y == 202), 1),
    "snake": ((X % 2 == 0) | (Y == np.where(X % 4 == 1, 0, 202)), 1),
    "chessboard": ((X + Y) % 2 == 0, 1),
    "full": (X >= 0, 1),
    "empty": (X < 0, 0),
    "dots": ((X % 2 == 0) & (Y % 2 == 0), 151 * 102),
    "rising diagonals": ((X + Y) % 3 == 0, 168),
    "falling diagonals": ((X - Y) % 3 == 0, 168),
    "rings": (np.minimum(np.minimum(X, 300 - X), np.minimum(Y, 202 - Y)) % 2 == 0, 51),
    "both edges": ((X % 300 == 0) & (Y % 2 == X // 300), 203),
}


@pytest.mark.parametrize("name", PATTERNS)
def test_a_pattern(daemon, name):
    pattern, count = PATTERNS[name]
    for samples in (np.uint8(pattern), np.float32(pattern * (1 + X + Y)), np.uint32(pattern) * (2**32 - 1)):
        assert spots_of(daemon, samples)["count"] == count


def test_a_spot_by_hand(daemon):
    samples = np.int16([[0, 11, 0, 0, 0], [0, 0, 13, 0, 30], [-5, 10, 0, 0, 0]])
    assert spots_of(daemon, samples, threshold=[10, 0]) == {"count": 2, "list": [
        {"x": 4, "y": 1, "area": 1, "sum": 30, "max": 30, "box": [4, 1, 1, 1]},
        {"x": 1.75, "y": 0.75, "area": 2, "sum": 24, "max": 13, "box": [1, 0, 2, 2]}]}


@pytest.mark.parametrize("dtype", frames.PLAIN_FORMATS)
@pytest.mark.parametrize("share", [0.1, 0.41, 0.7])
def test_noise_at_the_threshold(daemon, dtype, share):
    """At 41% the groups are about to join into one, and have every size and shape."""
    samples = np.random.default_rng(0).integers(0, 100, (211, 403)).astype(dtype)
    assert spots_of(daemon, samples, threshold=99.5 - 100 * share, min_area=2)["count"] > 0


def test_a_large_frame_of_noise(daemon):
    samples = np.random.default_rng(0).integers(0, 100, (1100, 2100), np.uint16)
    spots = spots_of(daemon, samples, threshold=79, max_spots=300)
    assert spots["count"] > 100000


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32"])
def test_equal_sums_are_in_the_order_of_their_first_samples(daemon, dtype):
    """The spot that starts first ends last, and is not the leftmost."""
    samples = np.array([[0, 0, 1, 0, 0, 4],
                        [2, 0, 1, 0, 0, 0],
                        [2, 0, 1, 0, 4, 0],
                        [0, 0, 1, 0, 0, 0]], dtype)
    for max_spots in range(6):
        listed = spots_of(daemon, samples, max_spots=max_spots)["list"]
        assert [spot["box"][:2] for spot in listed] == [[2, 0], [5, 0], [0, 1], [4, 2]][:max_spots]


def test_the_longest_list(daemon):
    samples = np.uint16(PATTERNS["dots"][0] * np.random.default_rng(0).integers(1, 9, X.shape))
    assert len(spots_of(daemon, samples, max_spots=4096)["list"]) == 4096


def test_min_area_applies_to_the_count_and_the_list(daemon):
    samples = np.uint8([[99, 0, 9, 9, 0, 1, 1, 1]])
    for min_area, sums in ((1, [99, 18, 3]), (2, [18, 3]), (3, [3]), (4, []), (2**32 - 1, [])):
        assert_matches(spots_of(daemon, samples, min_area=min_area),
                       {"count": len(sums), "list": [{"sum": total} for total in sums]})


@pytest.mark.parametrize("dtype", ["int16", "int32", "float32"])
@pytest.mark.parametrize("threshold", [-50, -49.000001, -0.5, -1e10, -1e300, 1e300])
def test_negative_samples_and_far_thresholds(daemon, dtype, threshold):
    samples = np.random.default_rng(0).integers(-150, 5, (30, 50)).astype(dtype)
    assert (spots_of(daemon, samples, threshold=threshold, max_spots=99)["count"] > 0) == (threshold < 0)


@pytest.mark.parametrize("shape", [(2, 65535), (65535, 2)])
def test_the_longest_spot_of_the_largest_samples(daemon, shape):
    spots = spots_of(daemon, np.full(shape, 2**32 - 1, np.uint32))
    assert_matches(spots["list"], [{"x": (shape[1] - 1) / 2, "y": (shape[0] - 1) / 2}])


def test_what_is_left_out_parts_a_spot(daemon):
    bar = np.float32([[1, 1, 1, 9, 1, np.inf, 1, np.nan, 1]])
    assert spots_of(daemon, bar)["count"] == 3
    assert spots_of(daemon, bar, {"mask": [np.arange(9) == 1]}, mask="mask", valid=[0, 5])["count"] == 5


def test_places_are_in_pixels_of_the_frame(daemon):
    samples = np.zeros((9, 11), np.uint8)
    samples[6:, 8:] = 5
    [reply] = check(daemon, [samples], stats=["spots", "peak"], threshold=0, filters=[HALF],
                    regions=[region("cut", -1, 7, 10, 9)])
    assert_matches(reply, {"spots": {"list": [{"x": 9, "y": 7, "area": 4, "box": [8, 6, 3, 3]}]},
                           "regions": {"cut": {"spots": {"list": [{"x": 8, "y": 8, "box": [8, 8, 1, 1]}]}}}})


def test_an_unsplit_mosaic_has_spots_and_a_beam(daemon):
    frame = frames.raw_frame(np.uint8(np.hypot(X - 90, Y - 80) < 9) * 200, "BayerRG8")
    [reply] = check(daemon, [frame], stats=["spots", "beam"])
    assert_matches(reply, {"spots": {"count": 1}, "beam": {"x": 90.0, "y": 80.0}})


def test_status_keeps_only_the_count(daemon, client):
    client.set(stream="spots", stats=["spots"], threshold=0)
    client.ask(frames.raw_frame(np.uint8([[1, 0, 1]])))
    assert daemon.status()["streams"]["spots"]["last"]["spots"] == {"count": 2}
