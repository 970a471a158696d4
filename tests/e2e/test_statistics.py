"""Every statistic, filter, channel and region against the oracle."""

import re

import numpy as np
import pytest

import frames
import harness
import oracle
import scenes
from expect import assert_error, assert_matches
from measuring import ALL, HALF, LEVEL, MEDIAN, check, check_changes, region, upload

uninstrumented = pytest.mark.skipif(harness.instrumented(),
                                    reason="under a sanitizer so large a frame takes too long")


@pytest.mark.parametrize("format", frames.FORMATS)
def test_random_settings(daemon, format):
    for seed in range(20 if format in frames.PLAIN_FORMATS.values() else 10):
        rng = np.random.default_rng([seed, *format.encode()])
        sent = scenes.random_frames(rng, 2, format)
        check(daemon, sent + sent[-1:], **scenes.random_settings(rng, sent[0].picture))


@pytest.mark.parametrize("seed", range(6))
def test_random_settings_on_larger_frames(daemon, seed):
    rng = np.random.default_rng(seed)
    format = ["gray8", "gray16", "gray32f"][seed % 3]
    sent = [frames.random_frame(rng, 1083 + seed, 611, format, seed, fill=fill)
            for fill in (frames.noise, scenes.rough)]
    settings = scenes.random_settings(rng, sent[0].picture)
    check(daemon, sent, **{**settings, "stats": ALL, "block": 6 + 37 * seed})


@pytest.mark.parametrize("format", ["gray8", "gray12", "gray16s", "gray32", "gray32s", "gray32f"])
def test_each_statistic_alone(daemon, format):
    sent = [frames.random_frame(seed, 131, 67, format) for seed in (0, 1)]
    for name in ALL:
        check(daemon, sent, stats=[name])


@pytest.mark.parametrize("format", frames.PLAIN_FORMATS.values())
def test_block_sizes(daemon, format):
    frame = frames.random_frame(0, 403, 211, format)
    for block in [*range(1, 35), 63, 64, 65, 100, 200, 256, 257, 403, 65535, [1, 65535], [65535, 1], [7, 3]]:
        check(daemon, [frame], block=block)


@pytest.mark.parametrize("format", frames.FORMATS)
def test_one_pixel(daemon, format):
    sent = [frames.random_frame(seed, 1, 1, format) for seed in (0, 1)]
    check(daemon, sent, stats=ALL)
    check(daemon, sent, stats=ALL, channels="each", filters=[MEDIAN, HALF, LEVEL])


@pytest.mark.parametrize("width, height", [(65535, 1), (1, 65535), (65535, 3), (3, 65535)])
@pytest.mark.parametrize("format", ["gray8", "gray16", "gray32s", "gray32f"])
def test_the_longest_sides(daemon, format, width, height):
    check(daemon, [frames.random_frame(0, width, height, format)], stats=ALL, filters=[MEDIAN])


@uninstrumented
def test_an_all_white_frame_of_the_largest_size(daemon):
    width, height, white = 65535, 2048, 65535
    stats = ["count", "block_sums", "sum", "mean", "stddev", "min", "max", "histogram", "percentiles",
             "centroid", "sharpness", "row_means", "column_means"]
    rows = b"\xff" * (2 * width * 128)
    [reply] = daemon.exchange({"width": width, "height": height, "format": "gray16"}, *[rows] * 16,
                              stats=stats, block=65535, bins=2)
    samples = width * height
    assert_matches(reply, {
        "count": samples, "block_sums": [[samples * white]], "sum": samples * white, "mean": white,
        "stddev": 0, "min": white, "max": white, "histogram": [0, samples], "percentiles": [white] * 3,
        "sharpness": 0, "row_means": [white] * height, "column_means": [white] * width,
        "centroid": {"x": (width - 1) / 2, "y": (height - 1) / 2, "sigma_x": ((width**2 - 1) / 12) ** 0.5,
                     "sigma_y": ((height**2 - 1) / 12) ** 0.5}})


@uninstrumented
def test_the_sharpest_frame_of_the_largest_size(daemon):
    """The squares of a chessboard's Laplacian add up to more than 2^63."""
    rows = (b"\xff\xff\0\0" * 8192 + b"\0\0\xff\xff" * 8192) * 256
    [reply] = daemon.exchange({"width": 16384, "height": 8192, "format": "gray16"}, *[rows] * 16,
                              stats=["sharpness", "stddev"])
    assert_matches(reply, {"sharpness": float((4 * 65535) ** 2), "stddev": 65535 / 2})


@pytest.mark.parametrize("mean, deviation", [(1e4, 0.03), (-1e6, 0.5), (0, 1e-30), (0, 1e-41), (1e-20, 1e-25),
                                             (0, 1e30), (3e38, 1e36)])
def test_floats_far_from_one(daemon, mean, deviation):
    sent = list(np.random.default_rng(0).normal(mean, deviation, (2, 200, 300)).astype(np.float32))
    check(daemon, sent, stats=ALL, threshold=mean, range=[mean - 3 * deviation, mean + 3 * deviation])


@pytest.mark.parametrize("outlier", [0, np.nan, 1e12])
def test_floats_with_a_large_mean_and_one_outlier_first(daemon, outlier):
    samples = np.random.default_rng(0).normal(1e5, 0.05, (500, 700)).astype(np.float32)
    samples[0, 0] = outlier
    check(daemon, [samples], stats=["mean", "stddev", "sum"])


@pytest.mark.parametrize("filters", [[], [MEDIAN], [LEVEL], [LEVEL, MEDIAN]])
def test_floats_that_are_not_finite(daemon, filters):
    holed = np.random.default_rng(0).random((40, 50), np.float32)
    holed[3], holed[:, 7], holed[16:32, 16:32], holed[0, 0] = np.nan, np.inf, -np.inf, -0.0
    nothing = np.full_like(holed, np.nan)
    check(daemon, [holed, holed, nothing, nothing, holed], stats=ALL, filters=filters)


def test_thresholds_are_strict_and_not_rounded(daemon):
    ramp = np.arange(256, dtype=np.uint8).reshape(16, 16)
    thresholds = [-1e300, -0.5, 0, 127, 127.5, 254.999, 255, 1e300]
    [reply] = check(daemon, [ramp], stats=["count"], threshold=thresholds)
    assert reply["count"] == [256, 256, 255, 128, 128, 1, 0, 0]
    [reply] = check(daemon, [np.float32([[0.1, 0.7]])], stats=["count"], threshold=[0.1, 0.7])
    assert reply["count"] == [2, 0], "as a float, 0.1 is a little more and 0.7 a little less"


def test_percentile_ranks_are_exact(daemon):
    ramp = np.arange(1, 1001, dtype=np.uint16).reshape(25, 40)
    for samples in (ramp, ramp.astype(np.float32)):
        [reply] = check(daemon, [samples], stats=["percentiles"], percentiles=[0, 0.001, 16.1, 16.101, 100])
        assert reply["percentiles"] == [1, 1, 161, 162, 1000]


@pytest.mark.parametrize("settings", [{"bins": 65536}, {"bins": 1}, {"bins": 7, "range": [100, 200]},
                                      {"bins": 49, "range": [0, 49]}, {"bins": 1000, "range": [-5.5, 1e5]}])
def test_histogram_bins(daemon, settings):
    ramp = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    check(daemon, [ramp, ramp.astype(np.uint8), ramp.astype(np.float32)], stats=["histogram"], **settings)


def test_samples_above_full_scale_keep_their_values(daemon):
    overfull = frames.raw_frame(np.random.default_rng(0).integers(0, 65536, (30, 50)), "gray10")
    check(daemon, [overfull], stats=ALL)


@pytest.mark.parametrize("format", ["gray8", "gray16", "gray32f", "yuv420p", "BayerGR12p"])
def test_eight_filters(daemon, format):
    sent = [frames.random_frame(seed, 301, 203, format) for seed in (0, 1)]
    settings = {"stats": ALL, "channels": "each", "regions": [region("middle", 101, 51, 99, 77)]}
    check(daemon, sent, filters=[MEDIAN, HALF, MEDIAN, LEVEL, MEDIAN, HALF, LEVEL, MEDIAN], **settings)
    check(daemon, sent, filters=[{"name": "subsample", "factor": 64}] * 8, **settings)


def test_many_regions_with_every_statistic(daemon):
    regions = [region(f'"é{i}\n', 2 * i, i, 30, 20) for i in range(60)]
    regions += [region("all", 0, 0, 10**6, 10**6), region("outside", 500, 0, 9, 9),
                region("thin", 3, 3, 0, 9), region("one", 5, 5, 1, 1)]
    sent = [frames.random_frame(seed, 130, 70, "BayerBG8") for seed in (0, 1)]
    check(daemon, sent, stats=ALL, regions=regions, channels="each")


@pytest.mark.parametrize("settings", [{"stats": ["sharpness"]}, {"filters": [MEDIAN]}, {"filters": [HALF]}])
def test_what_means_nothing_on_a_mosaic(daemon, settings):
    plain = frames.random_frame(0)
    refusal, reply = daemon.exchange(plain.message(bayer="rggb", id="m"), plain, **settings)
    assert_error(refusal, "bad_frame", "each", fatal=False)
    assert_matches([refusal, reply], [{"seq": 0, "id": "m"}, {**oracle.measure(plain, **settings), "seq": 1}])


@pytest.mark.parametrize("dtype", frames.PLAIN_FORMATS)
def test_the_peak_is_the_first_of_equals(daemon, dtype):
    samples = np.zeros((300, 700), dtype)
    samples[299, 0] = samples[200, 699] = samples[200, 601] = samples[201, 5] = 9
    [reply] = check(daemon, [samples], stats=["peak"], regions=[region("flat", 7, 9, 500, 100)])
    assert reply["peak"] == {"x": 601, "y": 200, "value": 9}
    assert reply["regions"]["flat"]["peak"] == {"x": 7, "y": 9, "value": 0}


def test_the_two_zeros_are_equal_for_the_peak(daemon):
    [reply] = check(daemon, [np.float32([[np.inf, -1, -0.0, 0] * 20])], stats=["peak"])
    assert reply["peak"]["x"] == 2


@pytest.mark.parametrize("dtype", frames.PLAIN_FORMATS)
def test_net_counts(daemon, dtype):
    samples = np.pad(np.pad([[100, 60]], 1, constant_values=20), 1, constant_values=10).astype(dtype)
    for settings, net in (({}, 240), ({"border": 2}, 540 - 30 * 380 / 28), ({"border": 3}, 0),
                          ({"border": 65535}, 0), ({"valid": [0, 60]}, 150), ({"valid": [11, 99]}, None)):
        assert_matches(check(daemon, [samples], stats=["net"], **settings), [{"net": net}])


def test_only_whole_numbers_up_to_65535_are_labels(daemon):
    samples = np.int16([[1, 2, 4, -8, 16, 32, 64, 128, 256]])
    settings = {"stats": oracle.LABEL_STATISTICS, "labels": "map", "regions": [region("first", 0, 0, 1, 1)]}
    [reply] = check(daemon, [samples], {"map": [[0, -0.0, 3, 3, 1.5, -1, 65536, np.nan, np.inf]]}, **settings)
    assert_matches(reply, {"label_sums": [3, 0, 0, -4], "label_means": [1.5, None, None, -2],
                           "regions": {"first": {"label_sums": [1, 0, 0, 0]}}})
    [reply] = check(daemon, [samples], {"map": np.full((1, 9), -1)}, **settings)
    assert reply["label_sums"] == reply["label_means"] == []


@pytest.mark.parametrize("format", ["gray8", "gray32s", "gray32f"])
@pytest.mark.parametrize("count", [1, 1000, 65536])
def test_scattered_labels(daemon, format, count):
    labels = np.random.default_rng(0).permutation(300 * 301).reshape(300, 301) % count
    [reply] = check(daemon, [frames.random_frame(0, 301, 300, format)], {"map": labels},
                    stats=oracle.LABEL_STATISTICS, labels="map")
    assert len(reply["label_sums"]) == count


def test_labels_are_needed_only_by_their_statistics(daemon):
    [reply] = check(daemon, [frames.random_frame(0)], stats=["label_means"])
    assert_error(reply, "bad_frame", "label_means", '"labels"', fatal=False)
    check(daemon, [frames.random_frame(0)], labels="missing")


def test_motion_finds_what_moved(daemon):
    still = np.full((48, 64), 100, np.uint8)
    moved = still.copy()
    moved[16:32, 32:64] = 110
    replies = check(daemon, [still, still, moved], stats=["motion"])
    assert_matches([reply["motion"] for reply in replies], [
        None, {"change": 0, "blocks": 0, "box": None, "identical": True},
        {"change": 20 / 12, "blocks": 2, "box": [32, 16, 32, 16], "identical": False}])


@pytest.mark.parametrize("dtype, level", [(np.uint8, 100), (np.int16, -2), (np.uint16, 65000)])
@pytest.mark.parametrize("threshold", [0, 0.1, 2, 1e30])
def test_motion_of_a_few_blocks_at_the_threshold(daemon, dtype, level, threshold):
    rng = np.random.default_rng(0)
    steps = [np.kron(rng.integers(0, 4, (5, 7)) * (rng.random((5, 7)) < 0.1), np.ones((2, 5), int))[:9, :33]
             for _ in range(30)]
    for step in steps[::3]:
        step[rng.integers(9), rng.integers(33)] += 1
    check(daemon, [(level + step).astype(dtype) for step in steps], stats=["motion"], block=[5, 2],
          motion_threshold=threshold)


def test_motion_starts_again_when_frames_cannot_be_compared(client):
    changes = [{"stats": ["motion"]}, {"block": 8}, {"threshold": 3}, {"channels": "each"},
               {"filters": [MEDIAN]}, {"block": [8, 8]},
               {"regions": [region("a", 0, 0, 9, 9), region("b", 9, 9, 9, 9)]},
               {"regions": [region("b", 9, 9, 9, 9), region("a", 1, 0, 9, 9)]}, {"stats": ["block_sums"]},
               {"stats": ["motion"]}]
    layouts = [{"format": "gray10"}, {"format": "gray12"}, {"width": 41}, {"width": 41, "padding": 3}]
    steps = [(change, {}) for change in changes] + [({}, layout) for layout in layouts]
    check_changes(client, [(settings, frames.random_frame(seed, **layout))
                           for seed, (settings, layout) in enumerate(steps)])


def test_motion_passes_over_a_failed_frame(daemon):
    check(daemon, [frames.random_frame(0), frames.random_frame(1, bayer="rggb"), frames.random_frame(2)],
          stats=["motion", "sharpness"])


def test_both_back_ends_write_the_same_digits(closing):
    if len({"cpu", *harness.backends()}) < 2:
        pytest.skip("the CUDA back end is not present")
    daemons = [closing(harness.Daemon(backend)) for backend in ("cpu", "cuda")]
    formats = [name for name, spec in frames.FORMATS.items() if spec.dtype.kind != "f"]
    for seed, format in enumerate(formats * 8):
        rng = np.random.default_rng(seed)
        sent = scenes.random_frames(rng, 2, format, largest=500)
        references = scenes.random_references(rng, sent[0].picture)
        settings = scenes.random_settings(rng, sent[0].picture, with_references=True)
        settings["filters"] = [step for step in settings.get("filters", [])
                               if step["name"] in ("median3", "subsample")]
        for asking in (settings, *settings.get("regions", [])):
            if "beam" in asking.get("stats", []):
                asking["stats"].remove("beam")
        lines = []
        for daemon in daemons:
            with daemon.connect() as client:
                upload(client, references)
                client.set(stream="same", **settings)
                client.send(b"".join(frame.message() for frame in sent))
                lines.append([re.sub(rb'"time":[\d.]+', b"", client.line()) for _ in sent])
        assert lines[0] == lines[1], (sent[0].header, settings)
