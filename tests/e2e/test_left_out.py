"""`valid`, `mask` and `correct`: what they leave out, and how that passes through the other filters."""

import base64
import itertools

import numpy as np
import pytest

import frames
import oracle
import scenes
from expect import assert_error, assert_matches
from measuring import ALL, CORRECT, HALF, LEVEL, MEDIAN, check, check_changes, region, upload

NAN, INF = np.nan, np.inf


def image_of(reply, dtype="<f4"):
    return np.frombuffer(base64.b64decode(reply["image"]["data"]), dtype)


@pytest.mark.parametrize("format", frames.FORMATS)
def test_random_settings_with_references(daemon, format):
    for seed in range(24 if format in frames.PLAIN_FORMATS.values() else 4):
        rng = np.random.default_rng([1, seed, *format.encode()])
        sent = scenes.random_frames(rng, 2, format, largest=100)
        references = scenes.random_references(rng, sent[0].picture)
        check(daemon, sent, references, **scenes.random_settings(rng, sent[0].picture, with_references=True))


@pytest.mark.parametrize("format", ["gray8", "gray32s", "gray32f", "BayerGB12p", "yuv420p"])
def test_filters_in_every_order(daemon, format):
    rng = np.random.default_rng(0)
    frame = frames.random_frame(rng, 71, 23, format, 5, fill=scenes.rough if "f" in format else frames.noise)
    references = scenes.random_references(rng, frame.picture)
    references["flat"][::5, ::3], references["mask"] = 0, rng.random((23, 71)) < 0.1
    judgements = itertools.cycle([{}, {"mask": "mask"}, {"valid": [None, 0.9 * frame.picture.full_scale]},
                                  {"mask": "mask", "valid": [-1, None]}, {"mask": "mask"}])
    orders = [*itertools.product([MEDIAN, HALF, LEVEL, CORRECT], repeat=2),
              *itertools.permutations([MEDIAN, HALF, LEVEL, CORRECT]),
              [MEDIAN, CORRECT, MEDIAN, HALF, MEDIAN, CORRECT, LEVEL, MEDIAN]]
    for filters, judgement in zip(orders, judgements):
        check(daemon, [frame], references, stats=["image", "mean"], channels="each", filters=list(filters),
              regions=[region("part", 9, 3, 40, 15)], **judgement)


@pytest.mark.parametrize("dtype", frames.PLAIN_FORMATS)
def test_each_statistic_alone(daemon, dtype):
    sent = [frames.random_frame(seed, 131, 37, frames.PLAIN_FORMATS[dtype]) for seed in (0, 1)]
    references = {"mask": np.random.default_rng(0).random((37, 131)) < 0.1, "rows": np.indices((37, 131))[0]}
    for name in ALL + oracle.LABEL_STATISTICS:
        check(daemon, sent, references, stats=[name], mask="mask", labels="rows",
              valid=[None, 0.9 * sent[0].picture.full_scale])


@pytest.mark.parametrize("dtype", frames.PLAIN_FORMATS)
def test_nothing_is_left(daemon, dtype):
    full, empty = np.full((20, 40), 1, dtype), np.full((20, 40), 9, dtype)
    replies = check(daemon, [full, empty, empty, full], {"labels": full}, labels="labels", valid=[0, 5],
                    stats=ALL + oracle.LABEL_STATISTICS, threshold=0)
    assert_matches(replies[1], {"invalid": 800, "sum": 0, "count": 0, "mean": None, "peak": None, "net": None,
                                "beam": None, "spots": {"count": 0, "list": []}, "label_means": [None, None]})


@pytest.mark.parametrize("dtype, samples, valid, invalid", [
    ("uint8", [0, 1, 2, 254, 255], [1, 254], 2),
    ("uint8", [0, 1, 2, 254, 255], [0.5, 254.999], 2),
    ("uint8", [0, 1, 2, 254, 255], [1.25, 1.75], 5),
    ("uint8", [0, 255], [-1e300, 1e300], 0),
    ("uint8", [0, 255], [256, None], 2),
    ("uint16", [0, 65535], [None, -0.5], 2),
    ("int16", [-32768, -1, 0, 32767], [-32768, -1], 2),
    ("uint32", [0, 2**32 - 2, 2**32 - 1], [None, 2**32 - 2], 1),
    ("uint32", [0, 2**32 - 1], [2**32, None], 2),
    ("int32", [-2**31, -2, -1, 0, 2**31 - 1], [0, None], 3),
    ("int32", [2**24, 2**24 + 1, 2**24 + 2], [2**24 + 1, 2**24 + 1], 2),
    ("float32", [-1e-45, -0.0, 0, 1e-45], [0, 0], 2),
    ("float32", [0.1, 0.5, 0.7], [0.7, None], 3),
    ("float32", [0.1, 0.05], [None, 0.1], 1),
    ("float32", [-3.4e38, 3.4e38, INF, NAN], [-1e300, 1e300], 2),
])
def test_the_ends_of_valid_are_included_and_not_rounded(daemon, dtype, samples, valid, invalid):
    [reply] = check(daemon, [np.array([samples * 40], dtype)], stats=["min", "max", "image"], valid=valid)
    assert reply["invalid"] == 40 * invalid


def test_invalid_is_there_only_where_samples_are_judged(daemon):
    samples = np.arange(12, dtype=np.uint8).reshape(3, 4)
    oval = [region("oval", 0, 0, 4, 3, shape="ellipse", stats=["sum"])]
    for settings, invalid in (({}, None), ({"valid": [None, None]}, None), ({"valid": [0, 255]}, 0),
                              ({"valid": [3, None]}, 3), ({"mask": "mask"}, 11), ({"filters": [LEVEL]}, 0)):
        [reply] = check(daemon, [samples], {"mask": samples}, stats=[], regions=oval, **settings)
        assert reply.get("invalid") == invalid
        assert ("invalid" in reply["regions"]["oval"]) == (invalid is not None)


def test_any_value_but_zero_masks(daemon):
    mask = [[0, -0.0, 1, -1, 1e-45, NAN, INF]]
    [reply] = check(daemon, [np.full((1, 7), 9, np.int16)], {"mask": mask}, stats=["image"], mask="mask")
    assert image_of(reply, "<i2").tolist() == [9, 9, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("hole, settings, healed", [
    (NAN, {}, True),
    (NAN, {"valid": [0, 9]}, True),
    (INF, {"valid": [0, None]}, True),
    (NAN, {"filters": [{"name": "correct"}, MEDIAN]}, True),
    (INF, {"valid": [0, 9]}, False),
    (-INF, {"valid": [0, None]}, False),
    (10, {"valid": [0, 9]}, False),
    (1, {"mask": "mask"}, False),
    (1, {"filters": [{"name": "correct", "flat": "flat"}, MEDIAN]}, False),
    (1, {"mask": "mask", "filters": [LEVEL, MEDIAN, MEDIAN]}, False),
])
def test_the_median_heals_only_what_was_not_left_out(daemon, hole, settings, healed):
    samples, mask = np.ones((2, 5, 5), np.float32) * [[[1]], [[0]]]
    samples[2, 2], mask[2, 2] = hole, 1
    [reply] = check(daemon, [np.float32(samples)], {"mask": mask, "flat": 1 - mask},
                    **{"stats": ["image"], "filters": [MEDIAN], **settings})
    assert (reply["invalid"], np.isnan(image_of(reply)[12])) == (1 - healed, not healed)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "uint32", "int32"])
def test_a_sample_left_out_ranks_above_the_largest_integer(daemon, dtype):
    """The centre's median is the largest value beside four masked samples, and infinite beside five."""
    largest = np.iinfo(dtype).max
    for masked, median in ((4, largest), (5, 0)):
        mask = np.isin(np.arange(9), [0, 2, 6, 8, 1][:masked]).reshape(3, 3)
        [reply] = check(daemon, [np.full((3, 3), largest, dtype)], {"mask": mask}, stats=["image", "sum"],
                        mask="mask", filters=[MEDIAN])
        assert image_of(reply, dtype)[4] == median


def test_correct_by_hand(daemon):
    references = {"dark": [[10, 30, 0, 0, 0, 0, NAN, INF]], "flat": [[1, 4, 0, -2, NAN, INF, 1, 2]]}
    for step, first_two, invalid in ((CORRECT, [20, -5], 6), ({**CORRECT, "gain": -8}, [-80, 20], 6),
                                     ({**CORRECT, "dark": 0.5}, [39, 9.75], 4),
                                     ({"name": "correct", "dark": "dark"}, [10, -10], 2),
                                     ({"name": "correct"}, [20, 20], 0)):
        [reply] = check(daemon, [np.full((1, 8), 20, np.uint8)], references, stats=["image"], filters=[step])
        assert (image_of(reply)[:2].tolist(), reply["invalid"]) == (first_two, invalid)


def test_the_dark_is_subtracted_before_a_wide_sample_is_rounded(daemon):
    samples = np.uint32(2**32 - 256) + np.arange(200, dtype=np.uint32).reshape(2, 100)
    for dark in ("dark", 2**32 - 256):
        [reply] = check(daemon, [samples], {"dark": np.full((2, 100), 2**32 - 256)}, stats=["image"],
                        filters=[{"name": "correct", "dark": dark}])
        assert image_of(reply).tolist() == list(range(200))


def test_a_correction_that_overflows_is_invalid(daemon):
    [reply] = check(daemon, [np.uint16([[0, 1, 60000]])], stats=["sum"],
                    filters=[{"name": "correct", "gain": 1e35}])
    assert reply["invalid"] == 1


@pytest.mark.parametrize("settings", [
    {"mask": "plane"}, {"filters": [{"name": "correct", "dark": "plane"}]},
    {"filters": [HALF, {"name": "correct", "flat": "plane"}]}, {"stats": ["label_sums"], "labels": "plane"},
], ids=["mask", "dark", "flat", "labels"])
def test_a_reference_that_is_missing_or_of_another_size(client, settings):
    frame, ones = frames.random_frame(0, 40, 24), np.ones((24, 40))
    client.set(**settings)
    assert_error(client.ask(frame), "bad_frame", "plane", "missing", fatal=False)
    upload(client, {"plane": ones.T})
    assert_error(client.ask(frame), "bad_frame", "plane", "24x40", "40x24", fatal=False)
    upload(client, {"plane": ones})
    assert_matches(client.ask(frame), oracle.measure(frame, references={"plane": ones}, **settings))


def test_motion_starts_again_when_other_samples_are_left_out(client):
    rng = np.random.default_rng(0)
    references = {name: rng.random((24, 40)) < 0.3 for name in "ab"}
    changes = [{"stats": ["motion"], "valid": [9, 200]}, {"valid": [9, 201]}, {"mask": "a"}, {"mask": "b"},
               *({"filters": [{"name": "correct", "dark": name}]} for name in "ab"),
               {"filters": []}, {"valid": None}, {"mask": None}]
    steps = [(settings, frames.random_frame(rng)) for change in changes for settings in (change, change)]
    replies = check_changes(client, steps, references)
    assert [reply["motion"] is None for reply in replies] == [True, False] * len(changes)
