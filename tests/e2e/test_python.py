"""The Python package."""

import json
import pickle
import signal
import sys

import numpy as np
import pytest

import scenes
from commands import encoded
from expect import assert_matches
from frames import gray, random_frame, rgb
from harness import ROOT, TIMEOUT, wait_until
from oracle import Oracle, measure

sys.path.insert(0, str(ROOT / "client/python"))
import framestat  # noqa: E402
from framestat._digits import _read_plain, read_arrays  # noqa: E402

NOISE = np.random.default_rng(0).integers(0, 256, (48, 70, 4), np.uint8)
GRAY = NOISE[..., 0]


@pytest.fixture(name="connect")
def connect_fixture(daemon, closing):
    def connect(path=daemon.path, timeout=TIMEOUT, **settings):
        return closing(framestat.Client(path, timeout=timeout, **settings))
    return connect


def as_json(value):
    """A result as the wire had it."""
    if isinstance(value, dict):
        return {key: as_json(inner) if key != "image" else as_image(inner) for key, inner in value.items()}
    if isinstance(value, np.ndarray):
        return np.where(np.isnan(value), None, value).tolist()
    return value


def as_image(array):
    formats = {"B": "gray8", "H": "gray16", "h": "gray16s", "I": "gray32", "i": "gray32s", "f": "gray32f"}
    return {"format": formats[array.dtype.char], "data": array.tobytes()}


def flat(level, shape=(8, 8)):
    return np.full(shape, level, np.uint8)


@pytest.mark.parametrize("image, picture", [
    (GRAY, gray(GRAY)), (GRAY.T, gray(GRAY.T)), (GRAY[::-2, 3::5], gray(GRAY[::-2, 3::5])),
    (NOISE[..., :1], gray(GRAY)), (np.broadcast_to(GRAY[0], (9, 70)), gray(np.tile(GRAY[0], (9, 1)))),
    (GRAY > 99, gray((GRAY > 99).astype("u1"))), (GRAY.tolist(), gray(GRAY.astype("u2"))),
    *((GRAY.astype(kind), gray(GRAY.astype("u2"))) for kind in ("<u2", ">u2", ">i4", "u8")),
    *(((GRAY / 256).astype(kind), gray((GRAY / 256).astype("f4"))) for kind in ("f2", ">f4", "f8")),
    (np.ma.masked_less(GRAY, 9), gray(np.where(GRAY < 9, np.nan, GRAY).astype("f4"))),
    (NOISE, rgb(NOISE[..., :3])), (NOISE[..., 2::-1], rgb(NOISE[..., 2::-1])),
    (NOISE.astype(">u2"), rgb(NOISE[..., :3].astype("u2"))),
    (NOISE[..., :3] / 256, rgb(NOISE[..., :3].astype("f4") / 256)),
])
def test_any_numpy_image_is_measured(connect, image, picture):
    client = connect()
    for result in client.measure(image), *client.map([image]):
        assert result["block_sums"].ndim == 2 and result["row_means"].dtype == np.float64
        assert_matches(as_json(result), measure(picture))


def test_formats_and_encoded_bytes(connect):
    client = connect(threshold=np.uint8(99), block=np.array([4, 2]))
    packed = random_frame(1, 41, 7, "Mono12p")
    for result, picture in [(client.measure(NOISE[..., :3], format="bgr24"), rgb(NOISE[..., 2::-1])),
                            (client.measure(packed.data, format="Mono12p", size=(41, 7)), packed),
                            (client.measure(encoded(flat(128), "JPEG"), format="jpeg"), flat(128))]:
        assert_matches(as_json(result), measure(picture, threshold=99, block=[4, 2]))


@pytest.mark.parametrize("seed", range(40))
def test_random_settings_match_the_oracle(connect, seed):
    rng = np.random.default_rng(seed)
    frames = scenes.random_frames(rng, 6, scenes.pick(rng, ["gray8", "gray16", "gray32f", "rgb24"]))
    settings = scenes.random_settings(rng, frames[0].picture)
    arrays = [np.dstack(list(frame.picture.planes.values())) for frame in frames]
    oracle = Oracle(**settings)
    for result, array in zip(connect(**settings).map(arrays), arrays, strict=True):
        picture = gray(array[..., 0]) if array.shape[2] == 1 else rgb(array)
        assert_matches(as_json(result), oracle.measure(picture))


@pytest.mark.parametrize("digits", range(1, 18))
@pytest.mark.parametrize("odd", [None, "-1", "1e3", "-1e-05", "9007199254740993", "0.00001234567891",
                                 "1" * 20, "null", "0.000000001", "99999999.99999999"])
def test_numbers_are_read_exactly_as_json_reads_them(digits, odd):
    rng = np.random.default_rng(digits)
    whole = rng.integers(0, 10**rng.integers(1, digits + 1, 1200))
    decimals = [f"{value}.{value * 7919 % 10**(value % 5):0{value % 5}}" if value % 5 else str(value)
                for value in whole.tolist()] + [odd or "0"]
    grids = [json.dumps(whole.reshape(shape).tolist(), separators=(",", ":"))
             for shape in [(-1,), (1, -1), (-1, 1)]]
    reals = [f"[{','.join(decimals)}]", "[7]", "[[1.5,2],[3,4.25]]"]
    for texts, dtype in (grids, np.int64), (reals, np.float64):
        for array, text in zip(read_arrays([text.encode() for text in texts], dtype), texts, strict=True):
            expected = np.array(json.loads(text), dtype)
            assert array.dtype == dtype and np.array_equal(array, expected, equal_nan=True)


@pytest.mark.parametrize("digits", range(1, 20))
def test_signs_nulls_and_long_numbers_need_no_json_module(digits):
    rng = np.random.default_rng(digits)
    largest = min(10**digits, 2**63) - 1
    whole = rng.integers(-largest, largest, 1200) // 10**rng.integers(0, digits, 1200)
    whole[[0, -1]] = -largest, largest
    decimals = [f"{value % 10**13 / 10**(value % 11) * (-1)**value:.{value % 11}f}" if value % 7 else "null"
                for value in np.abs(whole).tolist()]
    grids = [json.dumps(whole.reshape(shape).tolist(), separators=(",", ":")) for shape in [(-1,), (-1, 3)]]
    reals = [f"[{','.join(decimals)}]", "[null]", "[-0.5]", "[[null,-2],[-3,null]]"]
    for texts, dtype in (grids, np.int64), (reals, np.float64):
        for array, text in zip(_read_plain([text.encode() for text in texts], dtype), texts, strict=True):
            expected = np.array(json.loads(text), dtype)
            assert array.dtype == dtype and np.array_equal(array, expected, equal_nan=True)


def test_names_that_look_like_json_stay_text(connect):
    name = '"row_means":[1]"\\'
    regions = [{"name": text, "x": 0, "y": 0, "width": 2, "height": 2}
               for text in (name, "block_sums", "regions")]
    result = connect(stream=name, regions=regions).measure(GRAY, id=name)
    assert result["id"] == result["stream"] == name
    assert_matches(as_json(result), measure(GRAY, regions=regions))


@pytest.mark.parametrize("depth", [1, 3, 32])
def test_map_keeps_order_through_changing_sizes_and_a_reused_array(connect, depth):
    def frames():
        for level in range(200):
            canvas[:] = level
            yield canvas[:1 + level % 7 * level]
    canvas = flat(0, (1400, 50))
    results = connect(stats=["min", "max"]).map(frames(), depth=depth)
    assert [(result["min"], result["max"]) for result in results] == [(level, level) for level in range(200)]


def test_other_calls_may_come_inside_a_map_or_after_an_abandoned_one(connect):
    client = connect(stats=["max"])
    for level, (left, right) in enumerate(zip(*(client.map(map(flat, range(60))) for _ in range(2)))):
        assert (left["max"], right["max"], client.measure(flat(99))["max"]) == (level, level, 99)
    for level in range(70):
        assert next(client.map([flat(level)] * 9))["max"] == level


def test_results_before_a_bad_image_are_kept(connect):
    results = connect(stats=["max"]).map([flat(1), flat(2), np.zeros(3), flat(4)])
    assert [next(results)["max"], next(results)["max"]] == [1, 2]
    with pytest.raises(ValueError, match="dimensions"):
        next(results)


@pytest.mark.parametrize("image, options, words", [
    (np.zeros((0, 4)), {}, "empty"), (flat(0, (1, 65536)), {}, "65535"),
    (flat(0, (3, 9, 9)), {}, "9 channel"),
    (np.zeros((2, 2), complex), {}, "complex"), (np.full((2, 2), 2**40), {}, "rounded"),
    (GRAY.astype("u2"), {"format": "gray8"}, "doesn't suit"), (b"abcd", {}, "size="),
])
def test_what_cannot_be_measured_rightly_is_refused(connect, image, options, words):
    client = connect()
    with pytest.raises((ValueError, TypeError), match=words):
        client.measure(image, **options)
    assert client.measure(GRAY)["seq"] == 0


@pytest.mark.parametrize("count", [100, 5000])  # the second overflows the socket's buffer too
@pytest.mark.parametrize("mask", [None, GRAY > 9], ids=["alone", "with an upload"])
def test_settings_past_line_bytes_get_the_daemons_message(connect, count, mask):
    client, corners = connect(), [[1000 + corner, 1000 + corner % 2 * 500] for corner in range(64)]
    regions = [{"name": str(name), "polygon": corners} for name in range(count)]
    for call in lambda: client.set(regions=regions, mask=mask), lambda: client.measure(GRAY):
        with pytest.raises(framestat.FramestatError, match="line_bytes") as caught:
            call()
        assert (caught.value.code, caught.value.fatal) == ("too_large", True)


def test_errors_carry_the_daemons_code(connect):
    client = connect(stats=["sharpness"])
    for code, call in [("bad_request", lambda: client.set(block=0)),
                       ("bad_frame", lambda: list(client.map([GRAY] * 9, format="BayerRG8"))),
                       ("bad_message", lambda: client.measure(b"x", format="gray8", size=(9, 9))),
                       ("bad_message", client.status)]:
        with pytest.raises(framestat.FramestatError) as caught:
            call()
        assert (caught.value.code, caught.value.fatal) == (code, code == "bad_message")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_a_missing_stopped_or_killed_daemon(connect, start_daemon):
    daemon = start_daemon()
    with pytest.raises(FileNotFoundError, match="systemctl start"):
        connect(daemon.folder / "none")
    client = connect(daemon.path, stats=["max"], timeout=1)
    daemon.signal(signal.SIGSTOP)
    with pytest.raises(TimeoutError):
        for _ in range(99):
            client.measure(flat(1))
    daemon.signal(signal.SIGCONT)
    wait_until(lambda: daemon.status()["frames"])
    assert client.measure(flat(2))["max"] == 2
    daemon.kill()
    with pytest.raises(ConnectionError):
        client.measure(GRAY)


def test_watch_and_status(connect, daemon, monkeypatch):
    monkeypatch.setenv("FRAMESTAT_SOCKET", str(daemon.path))
    client = connect(stream="python 1")
    with framestat.watch("python *", timeout=TIMEOUT) as first, client.watch("python 1") as second:
        client.measure(GRAY)
        assert client.status()["streams"]["python 1"]["connected"]
        client.close()
        for watcher in first, second:
            assert_matches(as_json(next(watcher)), measure(GRAY))
            assert next(watcher)["type"] == "end"
    assert list(first) == [] and framestat.status()["backend"] == daemon.backend
