"""The Python package: checks, alarms, tuning, and the filters of `watch` and `status`."""

import numpy as np
import pytest

from harness import TIMEOUT
from test_python import GRAY, flat, framestat

LIT = {"name": "lit", "figure": "mean", "min": 50, "for": 1}


@pytest.fixture
def daemon(start_daemon):
    """Alarms and tuning outlast their connections, so no daemon is shared."""
    return start_daemon()


@pytest.fixture
def connect(daemon, closing):
    return lambda **settings: closing(framestat.Client(daemon.path, timeout=TIMEOUT, **settings))


def test_checks_take_numpy_numbers_and_open_ends(connect):
    client = connect(stats=["mean", "row_means"], checks=(
        {"name": "lit", "figure": "mean", "min": np.uint8(50), "max": np.inf},
        {"name": "row_means", "figure": ("row_means", "0"), "min": None, "max": np.float32(200)}))
    images = [flat(49), flat(50), flat(201)]
    for results in client.map(images), map(client.measure, images):
        assert [(result["pass"], result["failed"]) for result in results] == [
            (False, ["lit"]), (True, []), (False, ["row_means"])]
    with pytest.raises(framestat.FramestatError) as caught:
        client.measure(framestat.Chunk(b"damaged", (8, 8), "u1"))
    assert caught.value.reply["pass"] is False


def test_alarms_are_watched_and_forgotten(connect, daemon):
    camera, operator = connect(stream="door", stats=["mean"], checks=[LIT]), connect()
    with operator.watch("door", types="alarm") as watcher:
        results = camera.map(map(flat, [0, 0, 99, 99, 0, 0]), captured=range(6))
        assert [result["alarms"] for result in results] == [[], ["lit"], ["lit"], [], [], ["lit"]]
        assert [(line["name"], line["active"], line["value"]) for _, line in zip(range(3), watcher)] == [
            ("lit", True, 0), ("lit", False, 99), ("lit", True, 0)]
    with framestat.watch("d*", daemon.path, timeout=TIMEOUT, types={"alarm"}) as watcher:
        assert next(watcher)["active"] and operator.status("door")["streams"]["door"]["alarms"] == ["lit"]
        operator.forget(stream="door")
        assert not operator.status()["streams"].get("door", {}).get("alarms")
    for arguments in {}, {"name": "dark", "stream": "door"}:
        with pytest.raises(TypeError, match="either"):
            operator.forget(**arguments)


def test_health_is_a_setting_and_a_scene_is_learned_anew(connect):
    camera = connect(stream="yard", stats=[], health={"for": 0.5, "offline": 999, "ignore": ("frozen",)})
    scene, other = np.random.default_rng(0).integers(40, 220, (2, 30, 40), np.uint8).repeat(8, 1).repeat(8, 2)
    clock = (tick / 4 for tick in range(999))

    def alarms(image):
        *_, last = camera.map([image] * 16, captured=clock)
        assert isinstance(last["health"], dict)
        return last["alarms"]

    assert alarms(scene) == [] and "scene_change" in alarms(other)
    connect().learn("yard")
    assert alarms(other) == []


def test_a_running_map_is_tuned_and_loses_no_frame(connect):
    camera, operator = connect(stream="belt", stats=["count"]), connect()
    image = np.tile(GRAY, (4, 4))
    assert (operator.tune("belt")["revision"], operator.tune("belt")["settings"]) == (0, {})

    def images():
        yield image
        answer = operator.tune("belt", stats=["block_sums"], block=np.int8(1), valid=(-np.inf, 255))
        assert answer["revision"] == operator.tune("belt")["revision"] == 1
        yield from [image] * 9

    _, *tuned = camera.map(images(), depth=2)
    assert [(result["revision"], result["count"]) for result in tuned] == [(1, (image > 127).sum())] * 9
    assert all(np.array_equal(result["block_sums"], image) for result in tuned)
    assert operator.tune("belt", stats=None, block=None, valid=None)["settings"] == {}
    assert "revision" not in camera.measure(image)


def test_tuned_references_are_shared_ones(connect):
    camera, operator = connect(stream="belt", stats=["block_sums"], block=99), connect()
    with pytest.raises(TypeError, match="shared=True"):
        operator.tune("belt", mask=GRAY > 9)
    operator.record("dark", GRAY / 256, shared=True)
    operator.tune("belt", filters=[{"name": "correct", "dark": "dark"}])
    for result in camera.measure(GRAY), *camera.map([GRAY]):
        assert result["block_sums"].item() == pytest.approx(GRAY.sum() * 255 / 256, 1e-6)


def test_a_senders_own_settings_outlast_a_tuning(connect):
    camera = connect(stream="belt", stats=["mean"], mask=GRAY > 9, checks=[LIT], health=True)
    operator = connect()
    own = camera.set()
    operator.record("none", GRAY * 0, shared=True)
    operator.tune("belt", mask="none", checks=[])
    assert camera.set(**camera.set()) == own and camera.measure(GRAY)["invalid"] == 0
    operator.tune("belt", mask=None, checks=None)
    result = camera.measure(GRAY)
    assert (result["invalid"], result["failed"]) == ((GRAY > 9).sum(), ["lit"])


def test_a_watcher_keeps_some_fields_of_some_frames(connect):
    camera = connect(stream="belt", stats=["block_sums", "max"], block=99)
    with camera.watch(fields="block_sums") as fields, camera.watch(every=999, types=["frame", "end"]) as rare:
        list(camera.map([flat(1), flat(1) / 128]))
        camera.close()
        lines = next(fields), next(fields)
        assert [set(line) for line in lines] == [{"type", "stream", "seq", "time", "block_sums"}] * 2
        assert [(line["block_sums"].dtype, line["block_sums"].item()) for line in lines] == [
            (np.int64, 64), (np.float64, 0.5)]
        assert [next(rare)["type"], next(rare)["type"]] == ["frame", "end"]
    with pytest.raises(framestat.FramestatError, match="bad_request"):
        connect().watch(types="frames")


def test_status_takes_a_pattern(connect, daemon):
    clients = [connect(stream=name) for name in ("dock 1", "dock 2", "yard")]
    for status in clients[0].status("dock *"), framestat.status(daemon.path, pattern="dock *"):
        assert set(status["streams"]) == {"dock 1", "dock 2"}
