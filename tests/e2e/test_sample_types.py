"""Signed and 32-bit samples, depth frames, `full_scale`, and the digits of small figures."""

import numpy as np
import pytest

import frames
import scenes
from expect import assert_matches
from measuring import ALL, HALF, LEVEL, MEDIAN, check, check_changes, region

WIDE_AND_SIGNED = ["int16", "uint32", "int32"]


def ends_of(dtype):
    return np.iinfo(dtype).min, np.iinfo(dtype).max


@pytest.mark.parametrize("filters", [[], [MEDIAN], [HALF], [LEVEL], [{"name": "correct", "dark": 1}]],
                         ids=lambda filters: filters[0]["name"] if filters else "unfiltered")
@pytest.mark.parametrize("dtype", WIDE_AND_SIGNED)
def test_both_ends_of_the_range(daemon, dtype, filters):
    least, largest = ends_of(dtype)
    chessboard = np.indices((67, 131)).sum(axis=0) % 2
    sent = [np.array(ends, dtype)[chessboard]
            for ends in ([least, least], [largest, largest], [least, largest], [largest - 1, largest])]
    thresholds = [least - 1, least, -0.5, 0, largest - 1, largest - 0.5, largest]
    check(daemon, sent, {"labels": chessboard}, stats=ALL + ["label_sums", "label_means"], labels="labels",
          threshold=thresholds, filters=filters, range=[least, largest + 1], percentiles=[0, 50, 50.1, 100],
          regions=[region("upper", 1, 1, 99, 33, threshold=largest - 1)])


@pytest.mark.parametrize("dtype", WIDE_AND_SIGNED)
def test_sums_at_the_edge_of_32_bits(daemon, dtype):
    """Blocks, rows and columns of these sizes just fit a narrower total, or just don't."""
    for end in ends_of(dtype):
        for block in (1, [2, 1], [255, 257], 256, [257, 256]):
            check(daemon, [np.full((257, 257), end, dtype)], stats=["block_sums"], block=block)
        for shape in ((2, 65535), (65535, 2)):
            check(daemon, [np.full(shape, end, dtype)], threshold=-1e10,
                  stats=["row_means", "column_means", "centroid", "stddev"])


@pytest.mark.parametrize("dtype, end", [("uint32", 1), ("int32", 0), ("int32", 1)])
def test_totals_that_a_double_cannot_hold(daemon, dtype, end):
    still = np.full((2049, 2051), ends_of(dtype)[end], dtype)
    nudged = still.copy()
    nudged[1000, 1000] = ends_of(dtype)[end] + (-1 if end else 1)
    total, samples = int(nudged.sum(dtype=np.int64)), still.size
    assert abs(total) > 2**53
    _, reply = daemon.exchange(frames.raw_frame(still), frames.raw_frame(nudged), block=65535,
                               stats=["sum", "block_sums", "stddev", "net", "motion", "spots"],
                               threshold=-1e10)
    assert_matches(reply, {"sum": total, "block_sums": [[total]], "net": -1 if end else 1,
                           "motion": {"identical": False}, "spots": {"list": [{"sum": total}]}})
    assert reply["stddev"] == float(f"{(samples - 1)**0.5 / samples:.6g}")
    assert reply["motion"]["change"] == float(f"{1 / samples:.6g}")


@pytest.mark.parametrize("dtype", ["uint32", "int32"])
def test_percentiles_and_bins_tell_neighbouring_values_apart(daemon, dtype):
    rng, (least, largest) = np.random.default_rng(0), ends_of(dtype)
    for low in (least, max(least, -300), 65536 - 300, 2**24 - 300, largest - 599):
        check(daemon, [rng.integers(low, low + 600, (50, 60), dtype)], stats=["percentiles", "histogram"],
              percentiles=[0, 1, 33.3, 50, 99.9, 100], range=[low, low + 600], bins=600)


def test_negative_weights_in_a_centroid(daemon):
    rows = [[-1, 3, -1], [-2, 1, 1], [1, -3, 3], [2**31 - 1, -2**31 + 1, 1]]
    replies = check(daemon, [np.int32([row]) for row in rows], stats=["centroid"], threshold=-2**31)
    assert_matches([reply["centroid"] for reply in replies], [
        {"x": 1, "sigma_x": None}, None, {"x": 3, "sigma_x": 0}, {"x": 3 - 2**31, "sigma_y": 0}])


def test_a_bright_column_has_no_width(daemon):
    samples = np.zeros((999, 9001), np.uint32)
    samples[:, 8999] = 2**32 - 3
    [reply] = daemon.exchange(frames.raw_frame(samples), stats=["centroid"])
    assert_matches(reply["centroid"], {"x": 8999, "sigma_x": 0})


def test_small_motion_on_a_large_mean(daemon):
    before = np.full((30, 30), 2**32 - 2, np.uint32)
    now = before.copy()
    before[0, :2], now[0, :2] = (0, 2**32 - 1), (2**32 - 1, 2**32 - 2)
    _, reply = check(daemon, [before, now], stats=["motion"], block=30, valid=[1, None])
    assert reply["motion"]["change"] == float(f"{1 / 899 - 1 / 900:.6g}")


@pytest.mark.parametrize("dtype", ["uint8", "uint16", *WIDE_AND_SIGNED])
def test_a_photon_counters_figures_keep_six_digits(daemon, dtype):
    dark = np.zeros((300, 700), dtype)
    lit = dark.copy()
    lit[7, :2] = 2, 1
    _, reply = check(daemon, [dark, lit], {"all": dark}, stats=[*ALL, "label_means"], labels="all",
                     threshold=0)
    assert (reply["mean"], reply["stddev"], reply["centroid"]["x"]) == (1.42857e-05, 0.00487948, 0.333333)
    assert (reply["row_means"][7], reply["column_means"][0]) == (0.0043, 0.0067)


def test_a_small_negative_figure_keeps_its_sign(daemon):
    samples = np.zeros((3, 30000), np.int16)
    samples[1, 1] = -1
    [reply] = check(daemon, [samples], stats=["mean", "row_means"])
    assert (reply["mean"], reply["row_means"]) == (-1.11111e-05, [0, 0, 0])


def test_a_depth_of_zero_is_no_reading(client):
    frame = frames.raw_frame(np.array([[0, 900], [1100, 65535]]), "Z16")
    steps = [{"stats": ["min", "mean", "image"]}, {"valid": [None, None]}, {"valid": [None, 2000]},
             {"valid": None}]
    replies = check_changes(client, [(settings, frame) for settings in steps])
    assert [reply["min"] for reply in replies] == [900, 0, 0, 900]
    assert [reply.get("invalid") for reply in replies] == [1, None, 1, 1]


@pytest.mark.parametrize("format", ["gray8", "gray16s", "gray32", "gray32s", "Mono12p", "rgb48", "nv12"])
def test_full_scale_moves_the_defaults_and_not_the_samples(daemon, format):
    def dim(rng, spec, shape):
        return rng.integers(0, 140, shape)

    planes = [frames.random_frame(seed, 50, 34, format, fill=dim).picture.planes for seed in range(4)]
    sent = [frames.raw_frame(each, format, full_scale=scale)
            for each, scale in zip(planes, (100, 100, 1, None))]
    replies = check(daemon, sent, stats=ALL)
    assert replies[0]["count"] > 0 and replies[0]["max"] > 100
    assert [reply["motion"] is None for reply in replies] == [True, False, True, True]


@pytest.mark.parametrize("format", ["gray16s", "gray32", "gray32s"])
def test_larger_frames(daemon, format):
    sent = [frames.random_frame(0, 1083, 411, format, 4, fill=fill) for fill in (frames.noise, scenes.rough)]
    check(daemon, sent, stats=ALL, block=37, threshold=[frames.FORMATS[format].full_scale * 0.9, 0])
