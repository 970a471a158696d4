"""Runs the Python in docs/python.md and docs/detectors.md as it stands."""

import re

import numpy as np
import pytest

from harness import ROOT
from test_python import GRAY, framestat


def examples(page):
    """For each section's title, its code and the output that the page shows for it."""
    parts = re.split(r"^#+ (.*)\n", (ROOT / "docs" / page).read_text(), flags=re.M)
    found = {title: re.search(r"^```python\n(.*?)^```\n(?:```\n(.*?)^```)?", text, re.M | re.S)
             for title, text in zip(parts[1::2], parts[2::2])}
    return {title: match.groups() for title, match in found.items() if match}


PACKAGE, DETECTORS = examples("python.md"), examples("detectors.md")
PREAMBLE, _ = DETECTORS.pop("Detectors and beams")
# test_python_detectors.py gives these their input.
HDF5, STREAM = DETECTORS.pop("An HDF5 file"), DETECTORS.pop("Dectris's stream")
DECIMAL = re.compile(r"\d+\.\d+")


@pytest.fixture(autouse=True)
def default_socket(daemon, monkeypatch):
    monkeypatch.setenv("FRAMESTAT_SOCKET", str(daemon.path))


def test_the_first_example(capsys):
    frames = [GRAY, GRAY[::-1]]
    exec(PACKAGE["The Python package"][0], {"image": GRAY, "frames": frames})
    mean, *brightest = map(float, capsys.readouterr().out.split())
    sums = [np.add.reduceat(np.add.reduceat(frame, [0, 32], 0, int), [0, 32, 64], 1) for frame in frames]
    assert mean == pytest.approx(GRAY.mean(), abs=1e-4) and brightest == [each.argmax() for each in sums]


def test_the_example_of_references(capsys):
    frames = np.stack([GRAY[::-1], GRAY[:, ::-1]])
    exec(PACKAGE["References"][0], {"image": GRAY, "frames": frames, "framestat": framestat})
    dark = frames.mean(0)
    labels, kept = framestat.rings(GRAY.shape, x=35, y=24, width=4), dark <= 200
    expected = np.bincount(labels[kept], (GRAY - dark)[kept]) / np.bincount(labels[kept])
    assert np.allclose(np.array(capsys.readouterr().out.strip("[]\n").split(), float), expected, atol=1e-4)


def test_the_example_of_alarms(start_daemon, monkeypatch, capsys):
    monkeypatch.setenv("FRAMESTAT_SOCKET", str(start_daemon().path))
    code, shown = PACKAGE["Checks, alarms and tuning"]
    exec(code, {"image": GRAY, "framestat": framestat})
    assert capsys.readouterr().out == shown


# Each of these gets an example's variables, and checks them against what its frames were made from.

def hit_finding(shots, results, mask, lattice, **_):
    for shot, result, peaks in zip(shots, results, [[], lattice, lattice[:1]], strict=True):
        kept = shot[(shot >= 0) & ~mask]
        assert (result["sum"], result["peak"]["value"]) == (kept.sum(), kept.max())
        assert sorted((round(spot["x"]), round(spot["y"])) for spot in result["spots"]["list"]) == peaks


def darks_and_flats(gains, corrected, **_):
    assert corrected["mean"] == pytest.approx(1000 * gains.mean(), rel=1e-3)
    assert corrected["stddev"] == pytest.approx(3, rel=0.05)


def hot_pixels(darks, variance, bad, noise, **_):
    assert np.allclose(variance, darks.var(0)) and np.array_equal(bad, noise != 3)


def beam_monitor(beams, **_):
    with framestat.Client(stats=["beam"], clip=False) as client:
        beam = client.measure(beams["peak 4000"][0])["beam"]
    assert [beam["x"], beam["y"]] == pytest.approx([300.5, 250], abs=0.05)
    assert [beam["major"], beam["minor"]] == pytest.approx([4 * 30, 4 * 15], rel=0.005)


def radial_profile(pattern, radius, profile, **_):
    expected = [pattern[(radius // 2 == ring) & (pattern >= 0)].mean() for ring in range(120)]
    assert np.allclose(profile, expected, rtol=0, atol=1e-4)


CHECKS = {"Hit finding on a masked detector": hit_finding, "Taking darks and flats": darks_and_flats,
          "A hot-pixel map from the variance": hot_pixels, "A beam monitor": beam_monitor,
          "A radial profile": radial_profile}


@pytest.mark.parametrize("title", DETECTORS)
def test_a_worked_use_prints_what_the_page_shows(capsys, title):
    (code, shown), variables = DETECTORS[title], {}
    exec(PREAMBLE + code, variables)
    printed = capsys.readouterr().out
    assert DECIMAL.sub("#", printed) == DECIMAL.sub("#", shown)
    # The back ends may differ in a float's last digits.
    assert np.allclose(*(np.array(DECIMAL.findall(text), float) for text in (printed, shown)), 0.001, 0.1)
    CHECKS[title](**variables)
