"""The Python package: references, and arrays in settings."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from test_python import GRAY, NOISE, connect_fixture, flat, framestat  # noqa: F401

STACK = np.random.default_rng(1).integers(-500, 4000, (40, 48, 70), np.int16)
MASK = GRAY > 200


def reusing(images):
    canvas = np.empty_like(images[0])
    for image in images:
        canvas[:] = image
        yield canvas


def assert_absent(client, name):
    with pytest.raises(framestat.FramestatError, match="bad_request"):
        client.fetch(name)


@pytest.mark.parametrize("keep, reduce", [("mean", np.mean), ("variance", np.var), ("sum", np.sum),
                                          ("min", np.min), ("max", np.max)])
@pytest.mark.parametrize("source", [np.asarray, list, reusing])
def test_a_recording_is_numpys_reduction(connect, source, keep, reduce):
    client = connect()
    assert client.record("r", source(STACK), keep=keep) == []
    reference = client.fetch("r")
    assert reference.dtype == np.float32 and reference.flags.writeable
    assert np.allclose(reference, reduce(STACK, axis=0), rtol=1e-6)
    client.forget("r")
    assert_absent(client, "r")


def test_single_images_of_every_kind(connect):
    client, luma = connect(), (NOISE[..., :3] @ [19595, 38470, 7471] + 32768) >> 16
    for images, options, expected in [
            (MASK, {}, MASK), (GRAY.T / 4, {}, GRAY.T / 4), ([NOISE], {}, luma),
            (np.ma.array(GRAY, mask=MASK), {}, np.where(MASK, np.nan, GRAY)),
            (GRAY.tobytes(), {"format": "gray8", "size": (70, 48)}, GRAY)]:
        client.record("r", images, **options)
        assert np.array_equal(client.fetch("r"), expected, equal_nan=True)


def test_a_recording_takes_no_more_of_a_camera_than_it_needs(connect):
    client, camera = connect(), map(flat, itertools.count())
    client.record("r", camera, frames=5, keep="sum")
    assert (client.fetch("r") == sum(range(5))).all() and next(camera).max() == 5


def test_a_recording_goes_through_shared_memory(start_daemon, connect):
    def images():
        yield from STACK[:3]
        with open(f"/proc/{daemon.pid}/maps") as maps:
            assert "framestat-ring" in maps.read()
        yield STACK[3]
    daemon = start_daemon()
    connect(daemon.path).record("r", images(), frames=4)


def test_measured_and_filtered_recordings(connect):
    client = connect(stats=["sum"], mask=MASK, filters=[{"name": "correct", "dark": 10}])
    results = client.record("raw", STACK[:3], measure=True)
    assert [(result["seq"], result["sum"]) for result in results] == [
        (index, (image[~MASK] - 10).sum()) for index, image in enumerate(STACK[:3])]
    client.record("filtered", STACK[:3], filtered=True)
    assert np.allclose(client.fetch("raw"), STACK[:3].mean(0))
    assert np.allclose(client.fetch("filtered"), np.where(MASK, np.nan, STACK[:3].mean(0) - 10), atol=1e-4,
                       equal_nan=True)


def failing_source():
    yield from STACK[:9]
    raise OSError("the camera has gone")


@pytest.mark.parametrize("images, options, words", [
    (lambda: STACK[:9], {"frames": 10}, "after 9 of 10"), (list, {}, "no images"),
    (failing_source, {"frames": 20}, "camera has gone"), (failing_source, {}, "camera has gone"),
    (lambda: [GRAY, GRAY, GRAY.T, GRAY], {}, r"image 2 has .*\(48, 70\)"),
    (lambda: [GRAY, GRAY, np.full(GRAY.shape, 2**40)], {}, "doesn't fit"),
    (lambda: [b"not a JPEG"] * 3, {"format": "jpeg"}, "bad_frame"),
    (lambda: NOISE, {}, "one image or a stack"), (lambda: STACK, {"keep": "median"}, "keep"),
    (lambda: STACK, {"frames": 0}, "frames"), (lambda: STACK, {"stream": "a"}, "either"),
])
def test_a_failed_recording_keeps_the_old_reference_and_takes_no_later_frame(connect, images, options, words):
    client = connect(stats=["sum"])
    client.record("r", MASK)
    with pytest.raises((ValueError, TypeError, OSError, framestat.FramestatError), match=words):
        client.record("r", images(), **options)
    assert [(result["seq"], result["sum"]) for result in client.map(STACK)] == list(
        enumerate(STACK.sum((1, 2))))
    assert np.array_equal(client.fetch("r"), MASK)


def test_a_source_that_measures_with_the_same_client(connect):
    client = connect(stats=["max"])

    def bright():
        return (image for image in map(flat, range(9)) if client.measure(image)["max"] > 4)
    with pytest.raises(RuntimeError, match="second client"):
        client.record("r", bright(), frames=4)
    assert_absent(client, "r")
    client.record("r", bright())
    assert (client.fetch("r") == np.mean([5, 6, 7, 8])).all()


def test_no_upload_ends_a_recording_unnoticed(connect):
    client = connect()
    with pytest.raises(ValueError, match="use Client.record"):
        client.command("record", name="r")
    client.measure(GRAY)
    assert_absent(client, "r")

    def masking():
        yield GRAY
        client.set(mask=MASK)
        yield GRAY
    with pytest.raises(RuntimeError, match="second client"):
        client.record("r", masking(), frames=2)
    assert_absent(client, "r")


def test_an_endless_source_needs_a_count(connect, monkeypatch):
    monkeypatch.setattr("framestat._recording._MOST_COPIED_BYTES", 1 << 20)
    with pytest.raises(ValueError, match="give frames="):
        connect().record("r", itertools.repeat(GRAY))


def test_a_running_stream_is_recorded_for_longer_than_the_time_out(start_daemon, connect):
    daemon = start_daemon()
    camera, operator = connect(daemon.path, stream="cam", stats=["sum"]), connect(daemon.path, timeout=1)
    with ThreadPoolExecutor() as threads:
        recording = threads.submit(operator.record, "dark", stream="cam", frames=6, shared=True)
        images = itertools.cycle(STACK[:2])
        while not recording.done():
            camera.measure(next(images))
            time.sleep(0.3)
        recording.result()
    assert np.array_equal(camera.fetch("dark"), STACK[:2].mean(0))
    with pytest.raises(framestat.FramestatError, match="bad_request"):
        operator.record("dark", stream="cam", timeout=0.05)


def test_a_recorded_streams_seq_is_not_shifted_by_own_uploads(start_daemon, connect):
    daemon = start_daemon()
    camera, operator = connect(daemon.path, stream="cam", stats=[]), connect(daemon.path, mask=MASK)
    with ThreadPoolExecutor() as threads:
        answer, times = threads.submit(operator.command, "record", name="last", stream="cam"), []
        while not answer.done():
            times.append(camera.measure(GRAY)["time"])
    assert answer.result()["seq"] == times.index(answer.result()["time"])


@pytest.mark.parametrize("mask", [MASK, MASK.tolist(), MASK * 2**40, MASK * 1e-300, np.where(MASK, np.nan, 0),
                                  np.ma.array(GRAY * 0, mask=MASK), np.asfortranarray(MASK.astype(">i2"))])
def test_any_array_is_a_mask(connect, mask):
    result = connect(stats=["sum"], mask=mask).measure(GRAY)
    assert (result["sum"], result["invalid"], result["seq"]) == (GRAY[~MASK].sum(), MASK.sum(), 0)


def test_arrays_are_darks_flats_and_labels(connect):
    dark, gains = STACK[1] / 8, GRAY / 256 + 0.5
    labels = np.ma.array(np.arange(GRAY.size).reshape(GRAY.shape) % 9 * 2, mask=MASK)
    filters = [{"name": "correct", "dark": dark, "flat": gains, "gain": 1},
               {"name": "correct", "dark": np.float32(2)}]
    client = connect(stats=["image", "label_sums", "label_means"], filters=filters, labels=labels)
    result, expected = client.measure(STACK[0]), (STACK[0] - dark) / gains - 2
    assert filters[0]["dark"] is dark and np.allclose(result["image"], expected, atol=1e-3)
    sums = np.bincount(labels.compressed(), expected[~MASK])
    assert np.allclose(result["label_sums"], sums) and np.isnan(result["label_means"][1::2]).all()
    assert np.allclose(result["label_means"][::2], sums[::2] / np.bincount(labels.compressed())[::2])


def test_uploads_leave_no_trace_in_results(connect):
    client = connect(stats=["motion", "max"], stream="python uploads")
    with client.watch("python uploads") as watcher:
        results = []
        for result in client.map([GRAY] * 6, depth=2, numbers=range(6)):
            client.set(labels=STACK[0])
            client.record("r", STACK[:3])
            results.append(result)
        assert [next(watcher)["number"] for _ in results] == list(range(6))
    assert [(result["seq"], "missed" in result) for result in results] == [(seq, False) for seq in range(6)]
    assert all(result["motion"]["identical"] for result in results[1:])


def test_replaced_and_refused_arrays_do_not_pile_up(start_daemon, connect):
    shape = (500, 500)
    daemon = start_daemon(config={"limits": {"reference_bytes": 8 * 4 * 500 * 500}})
    client = connect(daemon.path, stats=["sum"])
    for rows in range(1, 30):
        mask = np.indices(shape)[0] < rows
        name = client.set(mask=mask)["mask"]
        for refused in {"block": 0}, {"block": object()}:
            with pytest.raises((framestat.FramestatError, TypeError)):
                client.set(mask=~mask, **refused)
        assert client.measure(flat(1, shape))["invalid"] == mask.sum()
    assert np.array_equal(client.fetch(name), mask)
    client.set(mask=None)
    assert_absent(client, name)
    with pytest.raises(ValueError, match="pass the array again"):
        client.set(mask=name)


def test_an_array_without_room_changes_nothing(start_daemon, connect):
    daemon = start_daemon(config={"limits": {"reference_bytes": 1 << 20}})
    client = connect(daemon.path, stats=["sum"], mask=MASK)
    with pytest.raises(framestat.FramestatError, match="reference_bytes"):
        client.set(stats=["max"], mask=np.ones((1000, 1000)))
    result = client.measure(GRAY)
    assert (result["seq"], result["sum"]) == (0, GRAY[~MASK].sum())


def test_arrays_on_a_listener_without_replies(start_daemon, connect):
    daemon = start_daemon(config={"listeners": [{"path": "quiet.sock", "settings": {"replies": False}}]})
    assert connect(daemon.path, mask=MASK).measure(GRAY)["invalid"] == MASK.sum()


@pytest.mark.parametrize("settings, words", [
    ({"mask": NOISE}, "`mask` must have the shape"), ({"labels": GRAY * 1j}, "`labels` must hold real"),
    ({"filters": [{"name": "correct", "flat": GRAY[0]}]}, "`flat` must have"), ({"mask": GRAY[:0]}, "empty"),
])
def test_an_array_that_is_no_plane_is_refused(connect, settings, words):
    client = connect()
    before = client.set()
    with pytest.raises((ValueError, TypeError), match=words):
        client.set(block=3, **settings)
    assert client.set() == before


def test_rings():
    rows, columns = np.indices((40, 60))
    squares = (columns - 20)**2 + (rows + 3)**2
    labels = framestat.rings((40, 60), x=20, y=-3, width=2.5)
    assert ((labels * 2.5)**2 <= squares).all() and (squares < ((labels + 1) * 2.5)**2).all()
    assert np.array_equal(framestat.rings((40, 60), x=20, y=-3, width=2.5, count=7),
                          np.where(labels < 7, labels, -1))
    for shape, options in [((4, 4, 3), {}), ((4, 4), {"width": 0}), ((4, 4), {"width": 1e-6}),
                           ((4, 4), {"count": 0}), ((4, 4), {"x": np.nan})]:
        with pytest.raises(ValueError):
            framestat.rings(shape, **{"x": 0, "y": 0, **options})
