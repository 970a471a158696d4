"""Camera health. tests/health/run plays many more scenes and sizes; test_alarms.py has `offline`."""

from pathlib import Path

import numpy as np
import pytest

import footage
import frames
import oracle_health
import oracle_planes
from frames import raw_frame
from harness import need_program
from recordings import upload

STREET = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")
SMALL = footage.Signal(320, 240)
SCENE, OTHER_SCENE = (footage.drawn_scene(320, 240, seed) for seed in (0, 1))
COVERED = footage.grey_cover(SCENE, 0)


class Camera:
    """It sends a frame a second, by its own clock."""

    def __init__(self, daemon, stream=None, health=True, **settings):
        self.client, self.now, self.rng = daemon.connect(), 0, np.random.default_rng(0)
        self.client.set(stats=[], health=health, **({"stream": stream} if stream else {}), **settings)

    def send(self, frame):
        self.line = self.client.ask(frame.message(captured=self.now))
        self.now += 1
        return self.line["alarms"]

    def show(self, picture, seconds=3, noise=footage.SENSOR_NOISE):
        """The alarms after that many frames."""
        for _ in range(seconds):
            noisy = picture + noise * self.rng.standard_normal(picture.shape, np.float32)
            alarms = self.send(raw_frame(SMALL.samples(np.clip(noisy, 0, 1))))
        return alarms


def assert_all_right(daemon, samples):
    for script in footage.SCRIPTS:
        outcomes = footage.play(Camera(daemon).client, script, samples)
        assert [outcome for outcome in outcomes if not outcome.right] == []


@pytest.mark.parametrize("signal", [SMALL, footage.Signal(426, 240, bits=16, limited=True)], ids=str)
def test_each_fault_raises_its_alarm_and_nothing_else_does(daemon, signal):
    scene = footage.drawn_scene(signal.width, signal.height)
    assert_all_right(daemon, map(signal.samples, footage.film([scene], sum(footage.SCRIPTS, []))))


def test_a_street_through_h264(daemon, tmp_path):
    need_program("ffmpeg")
    if not STREET.exists():
        pytest.skip(f"{STREET} is absent (install opencv-doc)")
    signal = footage.Signal(384, 288, limited=True)
    pictures = footage.read_pictures(STREET, signal.width, signal.height, every=10)
    signal.encode(footage.film(pictures, sum(footage.SCRIPTS, [])), tmp_path / "clip")
    assert_all_right(daemon, signal.decode(tmp_path / "clip"))


def frame_of(picture, format, full_scale):
    spec = frames.FORMATS[frames.resolve(format)[0]]
    samples = np.clip(picture, spec.least and -1, 1).astype(float) * (full_scale or spec.full_scale)
    if format.startswith("Bayer"):
        samples[::2, ::2] *= 0.6
    planes = {name: samples[::spec.chroma_step[1], ::spec.chroma_step[0]] if name in "uv" else samples * gain
              for name, gain in zip(spec.components, (1, 0.9, 0.5))}
    if format == "gray32f":
        planes["y"][40:70, 100:180:3] = planes["y"][:30, :50] = np.nan
    return raw_frame(planes, format, full_scale=full_scale)


@pytest.mark.parametrize("format, width, height, full_scale, masked", [
    ("gray8", 321, 243, None, False), ("gray8", 321, 243, None, True), ("nv12", 1280, 720, None, False),
    ("gray8", 100, 60, None, False), ("gray8", 2100, 30, None, False), ("gray16", 400, 300, 4095, True),
    ("Mono12p", 200, 300, None, False), ("BayerRG8", 500, 400, None, False), ("rgb24", 320, 240, None, False),
    ("gray16s", 320, 240, None, False), ("gray32", 320, 240, None, True), ("Z16", 320, 240, None, False),
    ("gray32s", 320, 240, 1000, False), ("gray32f", 320, 240, None, False),
])
def test_figures(daemon, format, width, height, full_scale, masked):
    camera, rng = Camera(daemon), np.random.default_rng(0)
    mask = np.zeros((height, width), np.uint8)
    if masked:
        mask[:] = rng.random(mask.shape) < 0.05
        mask[70:130, 21:150] = 1
        upload(camera.client, "mask", mask)
        camera.client.set(mask="mask")

    def look(picture):
        frame = frame_of(picture + rng.normal(0, 0.005, picture.shape), format, full_scale)
        camera.send(frame)
        levels = np.where(mask, np.nan, oracle_planes.luma(frame.picture).samples / frame.picture.full_scale)
        view = oracle_health.View(levels, bool(frame.picture.bayer))
        for name, value in view.figures.items():
            # A cell that lies on the edge of a level may round either way.
            assert camera.line["health"][name] == pytest.approx(value, abs=2e-4 if name == "grain" else 0.004)
        return view

    picture = footage.drawn_scene(width, height) * 1.6 - 0.2
    scene = oracle_health.Scene([look(footage.with_people(picture, second)) for second in range(3)])
    assert camera.line["health"]["match"] is None and camera.line["health"]["focus"] is None
    for healthy, changed in [(True, footage.with_van(picture)), (True, picture * 0.5),
                             (False, footage.blur(picture, 0.006)), (False, picture[::-1, ::-1])]:
        view = look(changed)
        match, focus = scene.compare(view)
        assert camera.line["health"]["match"] == pytest.approx(match, abs=0.002)
        assert focus(0.48) - 0.02 <= camera.line["health"]["focus"] <= focus(0.52) + 0.02
        if healthy:
            scene.follow(view, 1 / 30)


@pytest.mark.parametrize("level, alarms", [(10, ["dark"]), (25, ["dark"]), (128, []), (235, ["bright"])])
def test_a_frame_too_small_for_a_scene_still_has_an_exposure(daemon, level, alarms):
    camera = Camera(daemon)
    assert [camera.send(raw_frame(np.full((3, 3), level, np.uint8))) for _ in range(3)] == [[], [], alarms]
    levels = dict.fromkeys(["brightness", "shadows", "highlights"], pytest.approx(level / 255, abs=1e-4))
    assert camera.line["health"] == {**levels, "white": level == 235,
                                     "grain": None, "match": None, "focus": None}


def test_the_luma_is_judged_as_it_was_sent(daemon):
    plain = Camera(daemon)
    filtered = Camera(daemon, valid=[100, 120], channels="each", block=5,
                      filters=[{"name": "subsample"}, {"name": "subtract_row_mean"}])
    assert plain.show(SCENE, 4) == filtered.show(SCENE, 4) == []
    assert plain.line["health"] == filtered.line["health"]
    assert "pass" not in plain.line


def test_frozen(daemon):
    camera, still = Camera(daemon, health={"frozen": 5}), SMALL.samples(SCENE)
    assert camera.show(SCENE, 8) == []
    assert [camera.send(raw_frame(still)) for _ in range(7)] == [[]] * 5 + [["frozen"]] * 2
    for pixel in range(7):  # the least change, in the last corner
        still[-1, -1] += 1
        alarms = camera.send(raw_frame(still))
    assert alarms == []


def test_ignore(daemon):
    camera = Camera(daemon, health={"ignore": ["dark"]})
    camera.show(SCENE)
    assert camera.show(SCENE * 0.05, 5) == []
    assert camera.show(COVERED) == ["scene_change"]


def test_what_is_masked_is_not_judged(daemon):
    mask = np.zeros(SCENE.shape, np.uint8)
    mask[:, 64:] = 1
    masked, late, plain = Camera(daemon), Camera(daemon), Camera(daemon)
    late.show(SCENE)
    for camera in masked, late:
        upload(camera.client, "screen", mask)
        camera.client.set(mask="screen")
    for camera in masked, late, plain:
        camera.show(SCENE)
        alarms = camera.show(np.where(mask, OTHER_SCENE, SCENE))
        assert alarms == (["scene_change"] if camera is plain else [])
    assert masked.show(COVERED) == late.show(COVERED) == ["scene_change"]

    upload(masked.client, "screen", np.ones_like(mask))
    assert masked.show(SCENE) == []
    assert set(masked.line["health"].values()) == {None}


def test_learn_accepts_a_new_view(start_daemon):
    camera = Camera(start_daemon(), "gate")
    camera.show(SCENE)
    assert camera.show(OTHER_SCENE, 5) == ["scene_change"]
    camera.client.command("learn", stream="gate")
    assert camera.show(OTHER_SCENE) == []
    assert camera.show(SCENE) == ["scene_change"]


def test_a_new_size_is_a_new_scene(daemon):
    camera = Camera(daemon)
    camera.show(SCENE)
    assert camera.show(OTHER_SCENE[:200], 5) == []
    assert camera.show(SCENE[:200]) == ["scene_change"]


@pytest.mark.parametrize("unusable, noise", [(SCENE * 0.05, 0.005), (SCENE + 0.8, 0.005), (COVERED, 0.04),
                                             (footage.with_clock(COVERED, 0), 0.005)],
                         ids=["dark", "bright", "noise", "a clock alone"])
def test_learning_waits_for_a_usable_picture(daemon, unusable, noise):
    camera = Camera(daemon)
    camera.show(unusable, 8, noise)
    assert camera.line["health"]["match"] is None
    assert camera.show(SCENE, 6) == []
    assert camera.show(OTHER_SCENE) == ["scene_change"]


def test_a_slow_change_is_followed(daemon):
    camera = Camera(daemon)
    for columns in range(0, 321, 4):
        assert camera.show(np.hstack([OTHER_SCENE[:, :columns], SCENE[:, columns:]]), 1) == []
    assert camera.show(OTHER_SCENE, 20) == []
    assert camera.show(SCENE) == ["scene_change"]


def test_night_is_not_a_covered_lens(daemon):
    camera, seen = Camera(daemon), set()
    camera.show(SCENE)
    dusk = [*np.geomspace(1, 0.02, 25), 0, 0, 0, 0]
    for light in dusk + dusk[::-1]:
        seen.update(camera.show(SCENE * light + 0.03, 1, noise=0.03))
    assert seen == {"dark"} and camera.line["alarms"] == []


def test_a_camera_that_comes_back_covered_after_a_restart(start_daemon, tmp_path):
    daemon = start_daemon("--state", tmp_path)
    assert Camera(daemon, "gate").show(SCENE, 4) == []
    daemon.stop()
    camera = Camera(start_daemon("--state", tmp_path), "gate")
    assert camera.show(COVERED) == ["scene_change"]
    assert camera.show(SCENE) == []


@pytest.mark.parametrize("op", ["learn", "forget"])
def test_a_scene_that_was_given_up_stays_so_after_a_kill(start_daemon, tmp_path, op):
    daemon = start_daemon("--state", tmp_path)
    camera = Camera(daemon, "gate")
    camera.show(SCENE, 4)
    camera.client.command(op, stream="gate")
    daemon.kill()
    camera = Camera(start_daemon("--state", tmp_path), "gate")
    assert camera.show(OTHER_SCENE, 5) == []
    assert camera.show(SCENE) == ["scene_change"]


def test_a_damaged_scene_is_named_and_learned_again(start_daemon, tmp_path):
    daemon = start_daemon("--state", tmp_path)
    Camera(daemon, "gate").show(SCENE, 4)
    daemon.stop()
    [path] = tmp_path.glob("*.scene")
    path.write_bytes(path.read_bytes()[:-100])
    daemon = start_daemon("--state", tmp_path)
    assert path.name in daemon.log and "it is damaged" in daemon.log
    assert Camera(daemon, "gate").show(OTHER_SCENE, 5) == []
