"""The Python package: which format an array's type gets, header fields, and the types of results."""

import itertools

import numpy as np
import pytest

from test_python import GRAY, NOISE, connect_fixture, flat, framestat  # noqa: F401

SENT_AS = {"i1": "i2", "<i2": "i2", ">i2": "i2", "<i4": "i4", ">i4": "i4", "<i8": "i4", ">i8": "i4",
           "<u2": "u2", ">u2": "u2", "<u4": "u4", ">u4": "u4", "<u8": "u4", ">u8": "u4"}


def spanning(kind, shape=(60, 80)):
    """Samples over all the range that both the type and its format hold."""
    own, sent = np.iinfo(kind), np.iinfo(SENT_AS[kind])
    low, high = max(own.min, sent.min), min(own.max, sent.max)
    samples = np.random.default_rng(0).integers(low, high, shape, endpoint=True)
    samples[0, :2] = low, high
    return samples.astype(kind)


@pytest.mark.parametrize("kind", SENT_AS)
def test_integers_are_exact_with_a_full_scale_of_65535(connect, kind):
    image = spanning(kind)
    wide = image.astype(np.int64)
    client = connect(stats=["count", "sum", "min", "max", "block_sums", "row_means", "histogram", "image"],
                     block=2)
    for result in client.measure(image), *client.map([image]):
        assert (result["sum"], result["min"], result["max"]) == (wide.sum(), wide.min(), wide.max())
        assert result["count"] == (wide > 65535 / 2).sum() and "invalid" not in result
        assert np.array_equal(result["histogram"], np.bincount(wide.clip(0, 65535).ravel() // 256, None, 256))
        assert result["block_sums"].dtype == np.int64
        assert np.array_equal(result["block_sums"], wide.reshape(30, 2, 40, 2).sum((1, 3)))
        assert np.allclose(result["row_means"], wide.mean(1), 1e-9, 1e-4)
        assert result["image"].dtype == SENT_AS[kind] and np.array_equal(result["image"], image)


def test_one_pixel_does_not_change_the_threshold(connect):
    images = [np.array([[pixel, 5, 40000]]) for pixel in (0, -1, 70000, 2**30)]
    assert [result["count"] for result in connect().map(images)] == [1, 1, 2, 2]


@pytest.mark.parametrize("options, threshold", [
    ({"format": "gray12"}, 4095 / 2), ({"format": "BayerRG10"}, 1023 / 2), ({"format": "gray32f"}, 0.5),
    ({"format": "Int16"}, 32767 / 2), ({"format": "gray32s"}, 2**30), ({"full_scale": np.int16(100)}, 50),
    ({"format": "gray16", "full_scale": 3000}, 1500),
])
def test_a_named_format_or_full_scale_decides_the_threshold(connect, options, threshold):
    image, client = np.arange(0, 32000, 10).reshape(40, 80), connect()
    for result in client.measure(image, **options), *client.map([image], **options):
        assert result["count"] == (image > threshold).sum()


def test_an_infinite_end_of_valid_is_open(connect):
    for valid in (9, np.inf), np.array([-np.inf, 9]):
        assert connect(valid=valid).measure(GRAY)["invalid"] == ((GRAY < valid[0]) | (GRAY > valid[1])).sum()


def test_a_depth_image_leaves_out_zeros(connect):
    assert connect().measure(GRAY.astype("u2"), format="Z16")["invalid"] == (GRAY == 0).sum()


@pytest.mark.parametrize("kind", ["i2", ">i4", "u4", "i8"])
def test_wide_colour_is_measured_as_16_bits(connect, kind):
    image = NOISE.astype(kind) * 100
    image[..., 3] = np.iinfo(kind).max
    result = connect(stats=["sum"], channels="each").measure(image)
    assert [result["channels"][name]["sum"] for name in "rgb"] == image[..., :3].sum((0, 1)).tolist()


def test_negative_colour_can_be_sent_as_floats(connect):
    image = NOISE[..., :3].astype("i2") - 99
    result = connect(stats=["min"], channels="each").measure(image, format="rgb32f")
    assert [result["channels"][name]["min"] for name in "rgb"] == image.min((0, 1)).tolist()


def test_what_a_masked_array_hides_may_be_of_any_size(connect):
    image = np.ma.masked_greater(np.array([[2**24, -2**24 + 1, 2**32 - 1, 7]]), 2**24)
    result = connect(stats=["min", "max", "sum"]).measure(image)
    assert [result[name] for name in ("min", "max", "sum", "invalid")] == [image.min(), image.max(), 8, 1]
    assert connect(stats=["sum"]).measure(np.ma.array(GRAY))["sum"] == GRAY.sum()


@pytest.mark.parametrize("split", [list, tuple, lambda image: [list(row) for row in image],
                                   lambda image: [image.data[0].tolist(), *image[1:]]])
def test_masks_inside_lists_are_kept(connect, split):
    image = np.ma.masked_less(GRAY, 99)
    image.mask[0] = False
    client = connect(stats=["sum"])
    result = client.measure(split(image))
    assert (result["sum"], result["invalid"]) == (image.sum(), image.mask.sum())
    client.set(filters=[{"name": "correct", "dark": split(image)}])
    assert client.measure(GRAY * 0)["sum"] == -int(image.sum())


@pytest.mark.parametrize("image, options, words", [
    ([[2**31]], {}, "2147483648 doesn't fit gray32s"), ([[-2**31 - 1]], {}, "-2147483649 doesn't fit"),
    (np.full((1, 1), 2**64 - 1, "u8"), {}, "doesn't fit gray32,"),
    ([[-1]], {"format": "gray12"}, "doesn't fit gray12"), ([[2**24 + 1]], {"format": "gray32f"}, "exactly"),
    ([[[0, -1, 0]]], {}, "each channel alone"), ([[[0, 65536, 0]]], {}, "doesn't fit rgb48"),
    (np.ma.masked_less(np.array([[2**24 + 1, -1]], "i4"), 0), {}, "setting `mask`"),
    (np.ma.array(GRAY), {"full_scale": 9}, "for integers"), (GRAY / 2, {"full_scale": 9}, "for integers"),
    (np.ma.masked_less(GRAY, 9), {"format": "gray8", "size": (70, 48)}, "lose the mask"),
    (list(np.ma.masked_less(GRAY, 9)), {"format": "gray8", "size": (70, 48)}, "lose the mask"),
    (GRAY, {"full_scale": 0}, "full_scale"), (GRAY, {"full_scale": 1.5}, "full_scale"),
    (GRAY, {"id": 1.5}, "id"), (GRAY, {"id": 2**64}, "id"), (GRAY, {"id": "é" * 129}, "256 bytes"),
    (GRAY, {"number": -1}, "number"), (GRAY, {"number": "7"}, "number"),
    (GRAY, {"captured": float("nan")}, "seconds"), (GRAY, {"captured": 1.8e18}, "seconds"),
    (GRAY, {"captured": np.datetime64("2020-01-01")}, "seconds"),
])
def test_a_refusal_names_its_cause_and_sends_nothing(connect, image, options, words):
    client = connect()
    with pytest.raises((ValueError, TypeError), match=words):
        client.measure(image, **options)
    assert client.measure(GRAY)["seq"] == 0


def test_motion_starts_anew_when_the_type_changes_the_format(connect):
    client = connect(stats=["motion"])
    images = [GRAY.astype(dtype) for dtype in ("u2", "i2", "i4", "i8")]
    assert [result["motion"] is None for result in client.map(images)] == [True, True, True, False]
    assert all(result["motion"]["identical"] for result in list(client.map(images, format="gray16"))[1:])


def test_sums_beyond_float64_are_exact_beside_a_mask(connect):
    image = np.full((1500, 1501), 2**32 - 1, np.uint32)
    mask = np.arange(image.size).reshape(image.shape) == 9
    total = int(image[~mask].sum(dtype=np.uint64))
    assert total != int(float(total))
    client = connect(stream="python wide", stats=["sum", "block_sums", "label_sums"], block=2000, mask=mask,
                     labels=np.zeros_like(mask))
    with client.watch("python wide") as watcher:
        for result in client.measure(image), next(watcher):
            assert [result["sum"], result["block_sums"].item(), result["label_sums"].item()] == [total] * 3


def test_an_arrays_type_follows_the_plane_and_not_its_figures(connect):
    client = connect(stats=["block_sums", "percentiles"], valid=[0, None], block=4,
                     regions=[{"name": "a", "x": 0, "y": 0, "width": 4, "height": 4}])

    def types(result):
        return {plane[name].dtype.name for plane in (result, result["regions"]["a"])
                for name in ("block_sums", "percentiles")}

    mixed = client.map([flat(1), flat(1) / 1, flat(1).astype("i4")])
    assert [types(result) for result in mixed] == [{"int64"}, {"float64"}, {"int64"}]
    for filters, kind in (["correct"], "float64"), (["median3"], "int64"), (["subtract_row_mean"], "float64"):
        client.set(filters=filters)
        assert types(client.measure(flat(1))) == {kind}
    client.set(filters=None, valid=[5, 6])
    assert np.isnan(client.measure(flat(1))["percentiles"]).all()


def test_ids_numbers_and_capture_times_come_back(connect):
    client = connect(stats=["max"])
    result = client.measure(GRAY, id=np.uint64(2**64 - 1), number=np.int32(4), captured=1798193980.123456)
    assert (result["id"], result["number"], result["captured"]) == (2**64 - 1, 4, 1798193980.123456)
    ids, numbers, times = ["a", -2**63, None, 'é"'], np.array([5, 6, 9, 10]), np.arange(4, dtype="f4") / 8
    results = list(client.map(map(flat, range(4)), ids=ids, numbers=numbers, captured=times))
    assert [(result.get("id"), result["number"], result["captured"]) for result in results] == list(
        zip(ids, numbers, times))
    assert [result.get("missed", 0) for result in results] == (np.diff(numbers, prepend=4) - 1).tolist()


def test_a_map_takes_one_id_for_each_image(connect):
    client, ids = connect(stats=["max"]), (f"frame {index}" for index in itertools.count())
    for first in 0, 2:
        assert [result["id"] for result in client.map([GRAY] * 2, ids=ids)] == [
            f"frame {first}", f"frame {first + 1}"]
    results = client.map([GRAY] * 3, ids=[7, 8])
    assert [next(results)["id"], next(results)["id"]] == [7, 8]
    with pytest.raises(ValueError, match="`ids` has fewer"):
        next(results)
    with pytest.raises(TypeError, match="for each image"):
        list(client.map([GRAY], ids="name"))


def test_any_command_can_be_sent(connect):
    client = connect()
    assert client.command("status")["type"] == "status"
    assert client.command("set", block=np.int8(4))["settings"] == client.set()
    with pytest.raises(framestat.FramestatError, match="bad_request"):
        client.command("dance")
    for op, keys in ("watch", {}), ("detach", {"buffer": 0}), ("set", {"replies": False}):
        with pytest.raises(ValueError):
            client.command(op, **keys)
    assert client.measure(flat(1))["block_sums"].shape == (2, 2)
