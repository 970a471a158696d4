"""Frames in shared memory: attach, detach, buffer and out."""

import fcntl
import os
from pathlib import Path

import numpy as np
import pytest

import frames
import oracle
import scenes
from expect import assert_error, assert_matches
from faulty import HELD
from harness import SharedBuffer, wait_until

FRAME = frames.random_frame(0)
REPLY = oracle.measure(FRAME)
SIZE = 1 << 20
AT_START = {**FRAME.header, "buffer": 5, "offset": 0}


@pytest.fixture
def buffer(closing):
    shared = closing(SharedBuffer(SIZE))
    shared.write(0, FRAME.data)
    return shared


def mapped(daemon):
    return "memfd:frames" in Path(f"/proc/{daemon.pid}/maps").read_text()


def test_attach_answers_with_the_size(client, buffer, backend):
    reply = client.attach(63, buffer)
    assert reply == {"type": "ok", "buffer": 63, "size": SIZE, "pinned": backend == "cuda"}


def test_random_frames_at_any_offset(client, buffer):
    client.attach(0, buffer)
    for seed, format in enumerate(list(frames.FORMATS) * 3):
        rng = np.random.default_rng(seed)
        [frame] = scenes.random_frames(rng, 1, format)
        settings = scenes.random_settings(rng, frame.picture)
        offset = scenes.pick(rng, [int(rng.integers(5000)), SIZE - len(frame.data)])
        buffer.write(offset, frame.data)
        client.set(**{**dict.fromkeys(oracle.DEFAULTS), **settings})
        assert_matches(client.ask({**frame.header, "buffer": 0, "offset": offset}),
                       oracle.measure(frame, **settings), (frame.header, offset, settings))


def test_frames_right_behind_the_command(client, buffer):
    client.send(FRAME)
    client.send(frames.json_line({"op": "attach", "buffer": 5}) + frames.json_line(AT_START), [buffer.fd])
    client.send({"op": "detach", "buffer": 5})
    assert_matches(client.finish(), [REPLY, {"type": "ok"}, REPLY, {"type": "ok"}])


def test_64_buffers_attached_without_waiting(client):
    sent = [frames.random_frame(number) for number in range(64)]
    for number, frame in enumerate(sent):
        with SharedBuffer(len(frame.data)) as buffer:
            buffer.write(0, frame.data)
            client.send({"op": "attach", "buffer": number}, [buffer.fd])
    for number in range(64):
        client.send({**AT_START, "buffer": number})
    assert_matches(client.finish(), [{"type": "ok", "buffer": number} for number in range(64)]
                   + [oracle.measure(frame) for frame in sent])


def test_an_earlier_stray_descriptor_is_not_the_one_attached(client, buffer, closing):
    client.send(FRAME, [closing(SharedBuffer(4096)).fd])
    client.send({"op": "attach", "buffer": 5}, [buffer.fd])
    assert_matches(client.replies(2), [REPLY, {"type": "ok", "size": SIZE}])


def test_a_run_lies_size_apart(client, buffer):
    sent = [frames.random_frame(seed) for seed in range(600)]
    for index, frame in enumerate(sent):
        buffer.write(7 + 1001 * index, frame.data)
    client.attach(5, buffer)
    client.send({**AT_START, "offset": 7, "size": 1001, "frames": len(sent), "id": 9})
    assert_matches(client.finish(),
                   [{**oracle.measure(frame), "index": index, "id": 9} for index, frame in enumerate(sent)])


@pytest.mark.parametrize("fields", [
    {"buffer": 6}, {"buffer": 64}, {"buffer": -1}, {"offset": -1}, {"offset": SIZE - 959}, {"offset": 2**63},
    {"offset": 2**64 - 1}, {"offset": 0.5}, {"size": SIZE + 1}, {"frames": 1093}, {"frames": 2**58},
    {"frames": "all"}, {"format": "gray7"}, {"width": 0}, {"colour": 1},
], ids=str)
def test_a_refused_header_uses_one_seq_and_is_not_fatal(client, buffer, fields):
    client.attach(5, buffer)
    error = client.ask({**AT_START, "id": "bad", **fields})
    assert_error(error, "bad_request", fatal=False)
    assert_matches([error, client.ask(AT_START)], [{"seq": 0, "id": "bad"}, {**REPLY, "seq": 1}])


def test_a_frame_past_a_limit_is_not_fatal(client, buffer):
    client.attach(5, buffer)
    assert_error(client.ask({**AT_START, "width": 65536, "height": 1}), "too_large", fatal=False)
    assert_matches(client.ask(AT_START), REPLY)


def test_descriptors_that_cannot_be_attached(client, buffer, closing, tmp_path):
    attach = {"op": "attach", "buffer": 5}
    unsealed = closing(SharedBuffer(SIZE, seals=fcntl.F_SEAL_GROW))
    assert_error(client.ask(attach, [unsealed.fd]), "bad_request", "F_SEAL_SHRINK", fatal=False)
    (tmp_path / "file").write_bytes(FRAME.data)
    for fds in ([], [closing((tmp_path / "file").open()).fileno()], [closing(open(os.devnull)).fileno()]):
        assert_error(client.ask(attach, fds), "bad_request", fatal=False)
    client.attach(5, buffer)
    assert_error(client.ask(attach, [buffer.fd]), "bad_request", fatal=False)
    assert_matches(client.ask(AT_START), REPLY)


def test_a_read_only_descriptor_serves_for_frames_but_not_for_out(client, buffer, closing):
    client.command("attach", [closing(open(f"/proc/self/fd/{buffer.fd}", "rb")).fileno()], buffer=5)
    assert_matches(client.ask(AT_START), REPLY)
    client.set(stats=["image"])
    assert_error(client.ask({**AT_START, "out": {"buffer": 5, "offset": 4096}}), "bad_request", fatal=False)


def test_buffers_belong_to_one_connection(daemon, client, buffer):
    client.attach(5, buffer)
    assert_error(daemon.connect().ask(AT_START), "bad_request", fatal=False)


def test_detach_frees_the_number(client, buffer):
    for _ in range(2):
        client.attach(5, buffer)
        assert_matches(client.ask(AT_START), REPLY)
        client.command("detach", buffer=5)
        assert_error(client.ask(AT_START), "bad_request", fatal=False)
        assert_error(client.ask({"op": "detach", "buffer": 5}), "bad_request", fatal=False)


def test_detach_waits_for_frames_that_use_the_buffer(start_faulty, buffer):
    daemon = start_faulty()
    client = daemon.connect()
    buffer.write(0, HELD.data)
    client.attach(5, buffer)
    daemon.hold(client, {**AT_START, **HELD.header})
    client.send({"op": "detach", "buffer": 5})
    assert client.silent() and mapped(daemon)
    daemon.release()
    assert_matches(client.replies(2), [oracle.measure(HELD), {"type": "ok"}])
    wait_until(lambda: not mapped(daemon), "the buffer to be unmapped")


def test_a_client_that_vanishes_with_frames_in_flight_leaks_nothing(start_faulty, buffer):
    daemon = start_faulty()
    watcher = daemon.watch()
    descriptors = daemon.descriptors()
    buffer.write(0, HELD.data)
    with daemon.connect() as client:
        client.attach(5, buffer)
        daemon.hold(client, {**AT_START, **HELD.header})
    assert watcher.silent()
    daemon.release()
    assert_matches(watcher.replies(2), [oracle.measure(HELD), {"type": "end", "reason": "closed"}])
    wait_until(lambda: not mapped(daemon) and daemon.descriptors() == descriptors, "all to be given back")


def test_frames_are_copied_where_pinning_fails(start_faulty, buffer):
    client = start_faulty(fault="unpinned").connect()
    assert client.attach(5, buffer)["pinned"] is False
    assert_matches([client.ask(AT_START), client.ask(FRAME)], [REPLY, REPLY])


def test_limits_on_attached_bytes(start_daemon, buffer):
    daemon = start_daemon(config={"limits": {"attached_bytes": 2 * SIZE, "attached_total_bytes": 3 * SIZE}})
    first, second = daemon.connect(), daemon.connect()
    another = {"op": "attach", "buffer": 9}
    first.attach(0, buffer)
    first.attach(1, buffer)
    assert_error(first.ask(another, [buffer.fd]), "too_large", "attached_bytes", fatal=False)
    second.attach(0, buffer)
    assert_error(second.ask(another, [buffer.fd]), "too_large", "attached_total_bytes", fatal=False)
    first.close()
    wait_until(lambda: second.ask(another, [buffer.fd])["type"] == "ok", "closing to detach all")


def test_a_connection_that_has_ended_leaves_its_room_to_the_next(start_daemon, buffer):
    daemon = start_daemon(config={"limits": {"attached_total_bytes": SIZE}})
    for _ in range(50):
        with daemon.connect() as client:
            client.attach(0, buffer)
            assert client.finish() == []


@pytest.mark.parametrize("format", ["gray8", "gray32f", "rgb48", "yuv420p"])
@pytest.mark.parametrize("by_copy", [False, True])
def test_out_takes_the_planes_one_after_another(client, buffer, format, by_copy):
    frame = frames.random_frame(1, 33, 21, format)
    settings = {"stats": ["image", "mean"], "channels": "each", "filters": [{"name": "median3"}]}
    buffer.write(0, frame.data.ljust(SIZE, b"\xaa"))
    client.attach(5, buffer)
    client.set(**settings)
    start = offset = 100_001
    out = {"buffer": 5, "offset": start}
    reply = client.ask(frame.message(out=out) if by_copy else {**AT_START, **frame.header, "out": out})
    for channel in reply["channels"].values():
        image = channel["image"]
        assert image.pop("offset") == offset
        image["data"] = buffer.memory[offset:offset + image["size"]]
        offset += image.pop("size")
    assert_matches(reply, oracle.measure(frame, **settings))
    assert set(buffer.memory[len(frame.data):start] + buffer.memory[offset:]) == {0xAA}


@pytest.mark.parametrize("fields", [
    {"out": {"buffer": 6, "offset": 0}}, {"out": {"buffer": 5, "offset": SIZE - 959}}, {"out": 5},
    {"out": {"buffer": 5, "offset": 2**64 - 1}}, {"out": {"buffer": 5, "offset": 4096}, "frames": 2},
], ids=str)
def test_a_bad_out(client, buffer, fields):
    client.attach(5, buffer)
    client.set(stats=["image"])
    assert_error(client.ask({**AT_START, **fields}), "bad_request", fatal=False)
    assert client.ask(AT_START)["seq"] == 1
    assert not any(buffer.memory[len(FRAME.data):])


def test_bytes_that_change_while_they_are_measured_do_no_harm(client, buffer):
    client.attach(5, buffer)
    client.set(stats=["percentiles", "histogram", "stddev"], bins=4)
    rng = np.random.default_rng(0)
    for format in ("gray8", "gray16", "gray32f") * 20:
        client.send({**AT_START, "width": 512, "height": 512, "format": format})
        buffer.write(0, rng.bytes(SIZE))
    assert [reply["type"] for reply in client.replies(60)] == ["frame"] * 60


@pytest.mark.parametrize("number", [5, 6], ids=["the same buffer", "the same memfd attached twice"])
def test_an_out_that_overlaps_its_frame_is_refused(client, buffer, number):
    size = len(FRAME.data)
    client.attach(5, buffer)
    client.attach(6, buffer)
    client.set(stats=["sum", "image"])
    buffer.write(4096, FRAME.data)
    for shift in (-size + 1, 0, 100, size - 1, -size, size):
        reply = client.ask({**AT_START, "offset": 4096, "out": {"buffer": number, "offset": 4096 + shift}})
        if abs(shift) < size:
            assert_error(reply, "bad_request", "overlaps", str(size), fatal=False)
        else:
            assert reply["sum"] == sum(FRAME.data)
    assert buffer.memory[4096 - size:4096 + 2 * size] == FRAME.data * 3


def test_a_sparse_memfd_reads_as_zeros_and_is_logged(start_daemon, closing):
    daemon = start_daemon()
    client = daemon.connect()
    client.attach(5, closing(SharedBuffer(64 * SIZE)))
    zeros = np.zeros((24, 40), np.uint8)
    assert_matches(client.ask({**AT_START, "offset": 63 * SIZE}), oracle.measure(zeros))
    daemon.wait_for_log(f"sparse memfd: {64 * SIZE} of its {64 * SIZE} bytes")
