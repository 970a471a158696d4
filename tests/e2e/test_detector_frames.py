"""Real detector frames, beams and stars against the oracle."""

import numpy as np
import pytest

from detector_frames import need
from expect import Undecided, assert_matches
from measuring import ALL, MEDIAN, check, region
from oracle import measure

HOT_PIXEL = {"x": 1262, "y": 1319, "value": 1046527}


def test_hit_finding_on_a_masked_detector(daemon):
    hit, blank = need("pilatus_hit"), need("pilatus_blank")
    hot = np.zeros(hit.shape, bool)
    hot[HOT_PIXEL["y"], HOT_PIXEL["x"]] = True
    on_hit, on_blank = check(daemon, [hit, blank], {"hot": hot}, stats=["count", "sum", "peak", "spots"],
                             valid=[0, None], mask="hot", threshold=20, min_area=2)
    assert on_hit["invalid"] == np.count_nonzero(hit < 0) + 1
    assert on_hit["spots"]["count"] > 10 * max(on_blank["spots"]["count"], 1)


def test_a_radial_profile_and_the_hot_pixel(daemon):
    hit = need("pilatus_hit")
    y, x = np.ogrid[:hit.shape[0], :hit.shape[1]]
    rings = np.hypot(x - 1231, y - 1263) // 1.765
    [reply] = check(daemon, [hit], {"rings": rings}, stats=["label_means", "peak"], labels="rings",
                    valid=[0, None])
    assert (len(reply["label_means"]), reply["peak"]) == (1000, HOT_PIXEL)


def test_every_statistic_across_the_gaps_of_a_photon_counter(daemon):
    part = need("eiger")[200:700, 1800:2400]
    [reply] = check(daemon, [part], stats=ALL, valid=[0, None], threshold=2, range=[0, 256])
    assert reply["invalid"] > 10000 and 0 < reply["mean"] < 1


@pytest.mark.parametrize("name, least_ratio, most_ratio", [("beam_elliptic", 1.2, 3), ("beam_round", 1, 1.2)])
def test_a_laser_beam(daemon, name, least_ratio, most_ratio):
    samples = need(name)
    assert not isinstance(measure(samples, stats=["beam"])["beam"], Undecided)
    [reply] = check(daemon, [samples], stats=["beam", "peak", "net"])
    assert least_ratio < reply["beam"]["major"] / reply["beam"]["minor"] < most_ratio
    check(daemon, [samples], stats=["beam"], clip=False)


def test_stars(daemon):
    stars = need("stars")
    sky = float(np.median(stars))
    apertures = [region("box", 220, 170, 25, 25), region("round", 220, 170, 25, 25, shape="ellipse")]
    [reply] = check(daemon, [stars], stats=ALL, threshold=sky + 200, min_area=5, max_spots=99,
                    regions=apertures)
    assert reply["spots"]["count"] > 30
    assert_matches(reply["peak"], {"x": 232, "y": 182})
    check(daemon, [stars], stats=["spots"], threshold=200, filters=[{"name": "correct", "dark": sky}, MEDIAN])
