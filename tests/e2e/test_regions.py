"""Regions: their places, their shapes, and their own statistics and thresholds."""

import numpy as np
import pytest

import frames
import scenes
from expect import assert_error, assert_matches
from measuring import ALL, HALF, MEDIAN, check, check_changes, region

FAR, FURTHEST = 10**9, 2**31 - 1


def drawing(daemon, outline):
    """The region's pixels in a frame of 8×6, read from the row sums of powers of two."""
    samples = np.tile(np.uint8(1) << np.arange(8, dtype=np.uint8), (6, 1))
    [reply] = check(daemon, [samples], stats=["block_sums"], block=[8, 1], regions=[{"name": "a", **outline}])
    return [f"{row:08b}"[::-1].replace("0", ".").replace("1", "#")
            for [row] in reply["regions"]["a"]["block_sums"]]


@pytest.mark.parametrize("outline, rows", [
    (region("a", 1, 0, 6, 4, shape="ellipse"), ["..####..", ".######.", ".######.", "..####.."]),
    (region("a", -4, -3, 8, 6, shape="ellipse"), ["####....", "###.....", "##......"]),
    (region("a", 2, 2, 1, 1, shape="ellipse"), ["..#....."]),
    ({"polygon": [[1, 1], [4, 1], [4, 3], [1, 3]]}, [".###....", ".###...."]),
    # A centre on an edge belongs to the polygon on its right, so two neighbours share no pixel.
    ({"polygon": [[0, 0], [3, 3], [0, 3]]}, ["........", "#.......", "##......"]),
    ({"polygon": [[0, 0], [3, 0], [3, 3]]}, ["###.....", ".##.....", "..#....."]),
    ({"polygon": [[0, 0], [8, 4], [8, 0], [0, 4]]}, ["#......#", "###..###", "###..###", "#......#"]),
    ({"polygon": [[0, 0], [2, 0], [2, 2], [0, 2]] * 2}, ["........", "........"]),
])
def test_shapes_drawn_by_hand(daemon, outline, rows):
    assert drawing(daemon, outline) == rows


def test_every_small_ellipse(daemon):
    ovals = [region(f"{width}x{height}", width % 3 - 1, height % 3 - 1, width, height, shape="ellipse")
             for width in range(16) for height in range(16)]
    check(daemon, [frames.random_frame(0, 17, 17)], stats=["row_means"], regions=ovals)


def test_shapes_far_larger_than_the_frame(daemon):
    outlines = [
        region("", -FURTHEST + 20, -FURTHEST // 2, FURTHEST, FURTHEST, shape="ellipse"),
        region("", -FURTHEST // 2, 9, FURTHEST, FURTHEST, shape="ellipse"),
        region("", -1832991427 + 15, -1832991427 + 15, FURTHEST, FURTHEST, shape="ellipse"),
        region("", -FAR, 3, FURTHEST, 9, shape="ellipse"),
        region("", -FURTHEST, -FURTHEST, FURTHEST, FURTHEST),
        region("", FURTHEST, FURTHEST, FURTHEST, FURTHEST),
        {"polygon": [[-FAR, -FAR], [FAR, FAR], [-FAR, FAR]]},
        {"polygon": [[-FAR, FAR], [FAR, 1 - FAR], [FAR, FAR]]},
        {"polygon": [[-FAR, 0], [FAR, 21], [7, FAR]]}, {"polygon": [[5, 5], [5, 9], [5, 20]]},
    ]
    regions = [{**outline, "name": str(i)} for i, outline in enumerate(outlines)]
    check(daemon, [frames.random_frame(seed) for seed in (0, 1)], stats=ALL, regions=regions)


@pytest.mark.parametrize("format, settings", [
    ("gray8", {}), ("gray32s", {"valid": [-10**9, None], "filters": [MEDIAN, HALF]}), ("gray32f", {}),
    ("BayerGR12", {"channels": "each", "mask": "mask"}), ("yuv422p", {"channels": "each"}),
])
def test_random_shapes(daemon, format, settings):
    rng = np.random.default_rng(list(format.encode()))
    sent = [frames.random_frame(rng, 141, 53, format, 3, fill=fill) for fill in (frames.noise, scenes.rough)]
    regions = [{"name": str(i), **scenes.random_outline(rng, (53, 141))} for i in range(12)]
    check(daemon, sent, scenes.random_references(rng, sent[0].picture), regions=regions, labels="labels",
          stats=[*ALL, "label_means"], block=7, max_spots=3, **settings)


def test_samples_outside_the_shape_are_not_invalid(daemon):
    samples = np.ones((6, 6), np.float32)
    samples[0, 0] = samples[3, 3] = np.nan
    [reply] = check(daemon, [samples], stats=["sum", "net"],
                    regions=[region("oval", 0, 0, 6, 6, shape="ellipse")])
    assert_matches(reply, {"invalid": 2, "regions": {"oval": {"invalid": 1, "sum": 31, "net": None}}})


def test_blocks_start_where_the_frame_cuts_the_rectangle(daemon):
    [reply] = check(daemon, [np.ones((4, 6), np.uint8)], stats=["block_sums"], block=3,
                    regions=[region("cut", -2, -1, 7, 5), region("above", 0, -4, 4, 4)])
    assert reply["regions"]["cut"] == {"width": 5, "height": 4, "block_sums": [[9, 6], [3, 2]]}
    assert reply["regions"]["above"] is None


def test_a_region_has_its_own_statistics_and_thresholds(daemon):
    ramp = np.arange(16, dtype=np.uint8).reshape(4, 4)
    regions = [region("same", 0, 0, 4, 4), region("list", 0, 0, 4, 4, threshold=[1, 13]),
               region("other", 0, 0, 4, 4, stats=["max", "spots"], threshold=14),
               region("none", 0, 0, 4, 4, stats=[])]
    [reply] = check(daemon, [ramp], stats=["count", "image"], threshold=7, regions=regions)
    assert_matches(reply["regions"], {"same": {"count": 8}, "list": {"count": [14, 2]},
                                      "other": {"max": 15, "spots": {"list": [{"area": 1}]}}})
    assert reply["regions"]["none"] == {"width": 4, "height": 4}


def test_256_regions_each_with_its_own_work(daemon):
    names = [name for name in ALL if name != "image"] + ["label_sums", "label_means"]
    regions = [region(f'"é{i}\n', i % 16 * 8 - 4, i // 16 * 4 - 2, 14, 9, threshold=i,
                      stats=[names[i % len(names)]], shape=["rectangle", "ellipse"][i % 3 == 0])
               for i in range(256)]
    sent = [frames.random_frame(seed, 130, 70, "BayerBG8") for seed in (0, 1)]
    check(daemon, sent, {"labels": np.indices((70, 130))[1] // 9}, stats=[], labels="labels", regions=regions,
          channels="each")


def test_a_regions_statistic_may_not_suit_a_mosaic(daemon):
    [reply] = check(daemon, [frames.random_frame(0, format="BayerRG8")],
                    regions=[region("a", 0, 0, 9, 9, stats=["sharpness"])])
    assert_error(reply, "bad_frame", "sharpness", "each", fatal=False)


def test_motion_in_a_region_needs_the_same_shape_twice(client):
    box, corners = region("a", -3, 2, 30, 20, stats=["motion"]), [[-3, 2], [27, 2], [27, 22]]
    steps = [(box, False), ({**box, "threshold": 3}, True), ({**box, "shape": "ellipse"}, False),
             ({**box, "shape": "ellipse"}, True),
             ({"name": "a", "polygon": corners, "stats": ["motion"]}, False),
             ({"name": "a", "polygon": [*corners, [0, 20]], "stats": ["motion"]}, False),
             ({**box, "stats": ["block_sums"]}, False), (box, False), (box, True)]
    replies = check_changes(client, [({"block": 4, "regions": [outline]}, frames.random_frame(seed))
                                     for seed, (outline, _) in enumerate(steps)])
    assert [bool(reply["regions"]["a"].get("motion")) for reply in replies] == [known for _, known in steps]
