"""The oracle against the protocol's own examples and figures worked out by hand."""

import numpy as np
import pytest

import frames
import oracle
import oracle_spots
from expect import Whole, assert_matches, derived, faults

EXAMPLE = np.array([[0, 16, 128, 255], [1, 2, 3, 200]], np.uint8)
EXAMPLE_REPLY = {"type": "frame", "width": 4, "height": 2, "count": 3, "block_sums": [[605]],
                 "row_means": [99.75, 51.5]}


@pytest.mark.parametrize("format, samples, packed", [
    ("Mono12p", [0xABC, 0x123], "BC3A12"),
    ("Mono12Packed", [0xABC, 0x123], "AB3C12"),
    ("Y12P", [0xABC, 0x123], "AB123C"),
    ("Y10P", [0x3FF, 0, 0x155, 0x2AA], "FF0055AA93"),
    ("Mono10p", [0x3FF, 0, 0x155, 0x2AA], "FF035095AA"),
    ("gray16be", [0x1234], "1234"),
    ("gray16s", [-2], "FEFF"),
    ("gray32", [0xFEDCBA98], "98BADCFE"),
])
def test_packing(format, samples, packed):
    assert frames.raw_frame(np.array([samples]), format).data == bytes.fromhex(packed)


@pytest.mark.parametrize("format", frames.LAYOUTS)
@pytest.mark.parametrize("padding", [None, 3])
def test_unpacking_undoes_packing(format, padding):
    frame = frames.random_frame(1, 7, 5, format, padding)
    np.testing.assert_equal(frames.unpack(frame.header, frame.data).planes, frame.picture.planes)


def test_the_protocols_example():
    assert_matches(EXAMPLE_REPLY, oracle.measure(EXAMPLE))


@pytest.mark.parametrize("change", [
    {"count": 4}, {"count": 3.0}, {"count": [3]}, {"count": None}, {"block_sums": [605]}, {"mean": 75.625},
    {"block_sums": [[604]]}, {"row_means": [99.75, 51.5002]}, {"row_means": [99.75, None]}, {"width": 2},
])
def test_a_wrong_reply_is_noticed(change):
    assert list(faults({**EXAMPLE_REPLY, **change}, oracle.measure(EXAMPLE)))


def test_figures_worked_out_by_hand():
    samples = np.array([[0, 0, 0, 0], [0, 200, 0, 0], [0, 0, 0, 200]], np.uint8)
    reply = {"sum": 400, "mean": 33.3333, "stddev": 74.5356, "min": 0, "max": 200, "histogram": [10, 2],
             "percentiles": [0, 200], "column_means": [0, 66.6667, 0, 66.6667], "sharpness": 250000,
             "centroid": {"x": 2, "y": 1.5, "sigma_x": 1, "sigma_y": 0.5}, "motion": None}
    expected = oracle.measure(samples, stats=list(reply), bins=2, percentiles=[83.333, 83.334])
    assert_matches({"type": "frame", "width": 4, "height": 3, **reply}, expected)


def test_the_last_digit_counts():
    assert not any(faults([2**60 + 1, 1.23457e-05], [Whole(2**60 + 1), derived(1.234567e-05)]))
    assert any(faults(2**60, Whole(2**60 + 1)))
    assert any(faults(1.23456e-05, derived(1.234567e-05)))


SPOTS = [{"x": 3, "y": 0.666667, "area": 2, "sum": 455, "max": 255, "box": [3, 0, 1, 2]},
         {"x": 1, "y": 0, "area": 1, "sum": 255, "max": 255, "box": [1, 0, 1, 1]}]


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_a_wrong_list_of_spots_is_noticed(dtype):
    samples = np.array([[0, 255, 0, 200], [0, 0, 0, 255]], dtype)
    expected = oracle.measure(samples, stats=["spots"], threshold=145)["spots"]
    assert_matches({"count": 2, "list": SPOTS}, expected)
    for wrong in (SPOTS[::-1], SPOTS[:1], SPOTS[:1] * 2, [{**SPOTS[0], "y": 0.56}, SPOTS[1]]):
        assert any(faults({"count": 2, "list": wrong}, expected))


@pytest.mark.parametrize("share", [0, 0.1, 0.3, 0.41, 0.6, 1])
def test_labels_are_those_of_scipy(share):
    ndimage = pytest.importorskip("scipy.ndimage", reason="SciPy is not installed")
    for shape in ((1, 1), (1, 99), (99, 1), (150, 211)):
        chosen = np.random.default_rng(0).random(shape) < share
        labels, _ = ndimage.label(chosen, np.ones((3, 3)))
        np.testing.assert_equal(oracle_spots.label(chosen) + 1, labels[chosen])
