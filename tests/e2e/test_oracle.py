"""The oracle against the protocol's own examples and figures worked out by hand."""

import numpy as np
import pytest

import frames
import oracle
from expect import assert_matches, faults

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
])
def test_packing(format, samples, packed):
    assert frames.raw_frame(np.array([samples]), format).data == bytes.fromhex(packed)


@pytest.mark.parametrize("format", frames.FORMATS)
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
