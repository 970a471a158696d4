"""bslz4 chunks, and the two ways that a compressed frame can take: the engine's and the host's."""

import numpy as np
import pytest

import bslz4
import containers
import frames
import oracle
from expect import assert_error, assert_matches
from harness import SharedBuffer, need_bitshuffle, need_shared
from measuring import check
from recordings import fetch, tap

FORMATS = ["gray8", "gray12", "gray16", "gray16be", "gray16s", "Z16", "gray32", "gray32s", "gray32f",
           "BayerRG8"]
EXACT = {"stats": ["count", "row_means", "motion", "image"]}
DECLINED_HEIGHT, OVERSIZED_HEIGHT = 79, 80  # stand_in_decoder.h
DECLINED = "injected: declined a frame"


def chunk_of(frame, block_bytes=8192):
    word = frames.FORMATS[frames.resolve(frame.header["format"])[0]].word
    data = bslz4.encode(np.frombuffer(frame.data, word), block_bytes)
    return frames.Frame({**frame.header, "compression": "bslz4", "size": len(data)}, data, frame.picture)


def chunk(seed, width=101, height=53, format="gray16"):
    return chunk_of(frames.random_frame(seed, width, height, format))


def jpeg(seed, *flags, **size):
    encoded = containers.jpeg(seed, "-grayscale", *flags, **size)
    return frames.Frame({"format": "jpeg", "size": len(encoded.data)}, encoded.data, encoded.picture)


def with_data(frame, data):
    return frames.Frame({**frame.header, "size": len(data)}, data, frame.picture)


def damaged(frame):
    """Its first block claims to be longer than it is."""
    return with_data(frame, frame.data[:14] + b"\x7f" + frame.data[15:])


def ways(daemon):
    decoded = daemon.status()["decoded"]
    return decoded["gpu"], decoded["cpu"]


@pytest.mark.parametrize("format", FORMATS)
def test_a_chunk_gives_the_pixels_that_went_into_it(daemon, format):
    sizes = [(101, 53, 8192), (101, 53, 0), (101, 53, 256), (7, 1, 8192), (64, 64, 1 << 20)]
    check(daemon, [chunk_of(frames.random_frame(seed, width, height, format), block_bytes)
                   for seed, (width, height, block_bytes) in enumerate(sizes)], **EXACT)


def test_motion_compares_chunks_with_raw_frames(daemon):
    replies = check(daemon, [chunk(0), frames.random_frame(1, 101, 53, "gray16"), chunk(2)], **EXACT)
    assert [reply["motion"] is None for reply in replies] == [True, False, False]


def test_a_real_detector_frame(daemon):
    need_bitshuffle()
    if "simulated" in (daemon.status()["device"] or ""):
        pytest.skip("the frame is too large for the simulated GPU")
    name = bslz4.SAMPLES[0]
    width, height = bslz4.sample_size(name)
    data = need_shared(f"samples/{name}").read_bytes()
    samples = bslz4.decode(data, (height, width), "<i4")
    header = {"width": width, "height": height, "format": "gray32s", "compression": "bslz4",
              "size": len(data)}
    reply, = daemon.exchange(frames.json_line(header) + data, stats=["sum", "max"], valid=[0, None])
    assert_matches(reply, {"sum": int(samples[samples >= 0].sum()), "max": int(samples.max()),
                           "invalid": int((samples < 0).sum())})


@pytest.mark.parametrize("make", [chunk, jpeg])
def test_runs_and_attached_buffers(client, closing, make):
    frame, buffer = make(0), closing(SharedBuffer(1 << 20))
    buffer.write(3, frame.data * 2)
    client.attach(0, buffer)
    client.send(frame.message(frames=2) + frame.data)
    client.send({**frame.header, "buffer": 0, "offset": 3, "frames": 2})
    assert_matches(client.replies(4), [{**oracle.measure(frame.picture), "index": i % 2} for i in range(4)])


def test_a_damaged_chunk_costs_only_its_own_frame(daemon):
    sound = chunk(0)
    bad = [damaged(sound), with_data(sound, sound.data[:-20]), with_data(sound, sound.data[:5]),
           with_data(sound, chunk(0, height=54).data), with_data(sound, chunk(0, format="gray8").data)]
    *errors, last = daemon.exchange(*bad, sound)
    for seq, error in enumerate(errors):
        assert_error(error, "bad_frame", "bslz4", fatal=False)
        assert error["seq"] == seq
    assert_matches(last, {**oracle.measure(sound.picture), "seq": len(bad)})


@pytest.mark.parametrize("fields, word", [
    ({"compression": "lz4"}, "bslz4"), ({"compression": True}, "bslz4"), ({"size": None}, "size"),
    ({"stride": 256}, "stride"), ({"format": "rgb24"}, "one-channel"), ({"format": "Mono12p"}, "one-channel"),
    ({"format": "nv12"}, "one-channel"), ({"format": "jpeg"}, "one-channel"), ({"width": None}, "width"),
])
def test_a_bad_header(daemon, fields, word):
    header = {**chunk(0).header, **fields}
    named, followed = daemon.exchange({**header, "buffer": 0}, header)
    assert_error(named, "bad_request", word, fatal=False)
    assert_error(followed, "bad_message", word, fatal=True)


def test_frame_bytes_limits_the_decoded_frame(start_daemon):
    daemon = start_daemon(config={"limits": {"frame_bytes": 10000}})
    fits, too_large = (chunk_of(frames.raw_frame(np.zeros((rows, 100), np.uint8))) for rows in (100, 101))
    measured, refused = daemon.exchange(fits, too_large)
    assert_matches(measured, {"count": 0})
    assert_error(refused, "too_large", "frame_bytes", fatal=True)


def test_ordinary_frames_are_decoded_on_the_gpu_unless_that_is_off(start_daemon, backend):
    daemon = start_daemon(config={})
    ordinary = [jpeg(0), jpeg(1, "-restart", "1"), chunk(2)]
    check(daemon, [*ordinary, jpeg(3, "-progressive"), frames.random_frame(4)])
    on_gpu = len(ordinary) if backend == "cuda" else 0
    assert ways(daemon) == (on_gpu, 4 - on_gpu)

    client = daemon.connect()
    daemon.reload({"gpu_decode": False})
    for frame in ordinary:
        assert_matches(client.ask(frame), oracle.measure(frame.picture))
    assert ways(daemon) == (on_gpu, 7 - on_gpu)


def test_declined_frames_keep_their_place_and_get_the_hosts_verdict(start_faulty):
    daemon = start_faulty(fault="decoding")
    host = start_faulty(fault="decoding", config={"gpu_decode": False})
    plain = jpeg(0)
    sent = [plain, with_data(plain, plain.data[:-2] + b"stray bytes" + plain.data[-2:]), jpeg(1),
            with_data(plain, plain.data[:-40]), jpeg(2), chunk(3), damaged(chunk(4)), chunk(5),
            chunk(6, height=DECLINED_HEIGHT), jpeg(7, height=DECLINED_HEIGHT)]
    replies, expected = ([{**reply, "time": 0} for reply in each.exchange(*sent, stream="a", **EXACT)]
                         for each in (daemon, host))
    assert replies == expected
    assert "warning" in replies[1] and replies[3]["code"] == replies[6]["code"] == "bad_frame"
    assert_matches(replies[-1], oracle.measure(sent[-1].picture, **EXACT))
    assert (ways(daemon), ways(host)) == ((5, 5), (0, 10))
    assert daemon.status()["pending"] == 0


def test_the_host_decodes_what_the_engine_has_no_memory_for(start_faulty):
    daemon = start_faulty(fault="decoding")
    check(daemon, [chunk(0, height=OVERSIZED_HEIGHT)])
    assert ways(daemon) == (0, 1)


def test_a_client_whose_frames_are_declined_is_kept_off_the_engine_until_that_ends(start_faulty):
    daemon = start_faulty(fault="decoding")
    client, declined, sound = daemon.connect(), chunk(0, 8, DECLINED_HEIGHT), chunk(1, 8, 8)
    for _ in range(200):
        assert client.ask(declined)["type"] == "frame"
    assert 8 <= daemon.log.count(DECLINED) <= 25
    check(daemon, [sound])
    assert ways(daemon) == (1, 200)

    for _ in range(200):
        client.ask(sound)
    before = ways(daemon)
    for _ in range(20):
        client.ask(sound)
    assert ways(daemon) == (before[0] + 20, before[1])


def test_recordings_take_only_frames_that_the_host_has_decoded(start_faulty):
    daemon = start_faulty("--threads", 1, fault="decoding")
    camera = daemon.connect()
    sent = [chunk(0), damaged(chunk(1)), chunk(2)]
    camera.set(stream="a")
    camera.command("record", name="own", frames=2, keep="sum")
    operator = tap(daemon, "tap", "a", frames=2, keep="sum")
    camera.send(b"".join(frame.message() for frame in sent))
    assert [reply["type"] for reply in camera.replies(3)] == ["frame", "error", "frame"]
    assert operator.reply()["type"] == "ok"
    total = np.float32(sent[0].picture.planes["y"]) + sent[2].picture.planes["y"]
    for client, name in (camera, "own"), (operator, "tap"):
        np.testing.assert_array_equal(fetch(client, name), total)
    assert ways(daemon) == (0, 3)

    operator = tap(daemon, "tap", "a")
    camera.send(sent[1].message() + sent[2].message())
    assert operator.reply()["type"] == "ok"
    np.testing.assert_array_equal(fetch(operator, "tap"), sent[2].picture.planes["y"])
