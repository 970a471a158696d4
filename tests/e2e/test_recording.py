"""A connection's own references: `record`, `fetch`, `forget`, and the limits."""

import numpy as np
import pytest

from containers import jpeg
from expect import assert_error
from frames import json_line, random_frame, raw_frame
from harness import SharedBuffer, need_plain_daemon, wait_until
from recordings import (KEEPS, assert_same, fetch, kept, kinds, messages, planes, record, try_upload, upload,
                        values_of)

A, B, C = planes(0, 3)
BYTES = 4 * A.size
FETCH = {"op": "fetch", "name": "r"}


@pytest.mark.parametrize("count", [1, 50])
@pytest.mark.parametrize("keep", KEEPS)
def test_each_keep_of_mixed_formats(daemon, keep, count):
    samples = [plane.astype([np.float32, np.uint8, np.uint16][i % 3])
               for i, plane in enumerate(planes(1, count, (131, 257)))]
    samples[0][:2] = np.nan
    replies = daemon.exchange(messages(record("r", frames=count, keep=keep), *samples, FETCH), stats=["sum"])
    assert [reply["sum"] for reply in replies[1:-1]] == [np.nansum(plane, dtype=float) for plane in samples]
    assert replies[-1]["frames"] == count
    assert_same(values_of(replies[-1]), kept(keep, samples))


@pytest.mark.parametrize("measure", [True, False])
def test_a_run_in_shared_memory_is_recorded_up_to_its_count(client, closing, measure):
    samples = planes(2, 600, (8, 8))
    buffer = closing(SharedBuffer(600 * 128))
    buffer.write(0, np.array(samples).tobytes())
    client.attach(0, buffer)
    client.set(stats=["sum"], max_pending=1024)
    client.send(messages(record("r", frames=590, keep="sum", measure=measure),
                         {**raw_frame(samples[0]).header, "buffer": 0, "frames": 600}, FETCH))
    replies = client.finish()
    assert ["sum" in reply for reply in replies[1:-1]] == [measure] * 590 + [True] * 10
    assert_same(values_of(replies[-1]), kept("sum", samples[:590]))


def test_messages_right_behind_use_each_new_reference(daemon):
    masks = [(plane > 125).astype(np.uint8) for plane in planes(3, 20)]
    replies = daemon.exchange(
        messages(*(item for mask in masks for item in (record("m", measure=False), mask, A, B))),
        mask="m", stats=["sum"])
    assert [reply["sum"] for reply in replies if "sum" in reply] == [
        plane[mask == 0].sum() for mask in masks for plane in (A, B)]


def test_the_older_reference_stays_in_use_meanwhile(client):
    client.set(stats=["sum"], filters=[{"name": "correct", "dark": "r"}])
    upload(client, "r", A)
    client.send(messages(record("r", frames=2, keep="max"), B, FETCH, C, A))
    _, first, meanwhile, second, after = client.finish()
    assert_same(values_of(meanwhile), A)
    assert [first["sum"], second["sum"], after["sum"]] == [
        (plane.astype(int) - dark).sum() for plane, dark in [(B, A), (C, A), (A, np.maximum(B, C))]]


@pytest.mark.parametrize("filtered", [True, False])
def test_filtered(client, filtered):
    upload(client, "mask", mask := (C > 200).astype(np.uint8))
    client.set(valid=[20, None], mask="mask", filters=[{"name": "correct", "dark": 3, "gain": 2}])
    client.send(messages(record("r", frames=2, filtered=filtered), A, B, FETCH))
    seen = [np.where((plane < 20) | (mask != 0), np.nan, (plane - 3.0) * 2) for plane in (A, B)]
    assert_same(values_of(client.finish()[-1]), kept("mean", seen if filtered else [A, B]))


def test_luma_and_mosaics_are_recorded_as_sent(client):
    client.set(channels="each", filters=[{"name": "subsample", "factor": 2}])
    for frame in random_frame(0, format="nv12"), random_frame(1, format="BayerRG8"):
        client.send(messages(record("r"), frame.message()))
        assert kinds(client.replies(2)) == ["ok", "frame"]
        assert_same(fetch(client, "r"), frame.picture.planes["y"])


@pytest.mark.parametrize("measure", [True, False])
def test_jpegs_are_recorded_and_damaged_ones_do_not_count(daemon, measure):
    photos = [jpeg(seed, "-grayscale") for seed in range(4)]

    def sized(data):
        return json_line({"format": "jpeg", "size": len(data)}) + data
    cut, cut_of_another_size = (sized(photo.data[:-200]) for photo in (photos[3], jpeg(9, width=64)))
    replies = daemon.exchange(messages(record("r", frames=3, measure=measure), cut_of_another_size,
                                       photos[0].data, cut, sized(photos[1].data), cut, photos[2].data,
                                       photos[3].data, FETCH))
    assert kinds(replies) == ["ok", *["bad_frame", "frame"] * 3, "frame", "ok"]
    assert_same(values_of(replies[-1]), kept("mean", [photo.picture.planes["y"] for photo in photos[:3]]))


def test_a_frame_that_the_settings_refuse_does_not_count(daemon):
    replies = daemon.exchange(messages(record("r", frames=2), A, {"op": "set", "mask": "absent"}, C,
                                       {"op": "set", "mask": None}, B, FETCH))
    assert_error(replies[3], "bad_frame", "absent", "missing", fatal=False)
    assert_same(values_of(replies[-1]), kept("mean", [A, B]))


@pytest.mark.parametrize("settings, unsuited, word", [
    ({}, messages(A[1:]), "40x23"),
    ({"channels": "each"}, random_frame(0, format="rgb24").message(), "plane"),
    ({"filters": [{"name": "subsample", "factor": 2}]}, messages(B), "subsample")],
    ids=["size", "planes", "subsample"])
def test_an_unsuited_frame_ends_the_recording(client, settings, unsuited, word):
    upload(client, "r", C)
    client.send(messages(record("r", frames=2, filtered=True), A, {"op": "set", **settings}, unsuited, B,
                         FETCH))
    *_, error, later, fetched = client.finish()
    assert_error(error, "bad_frame", word, fatal=False)
    assert later["type"] == "frame"
    assert_same(values_of(fetched), C)


def test_a_second_record_replaces_the_first(client):
    client.send(messages(record("first", frames=2), A, record("r"), B, C))
    assert kinds(client.replies(5)) == ["ok", "frame", "ok", "frame", "frame"]
    assert fetch(client, "first") is None
    assert_same(fetch(client, "r"), B)


def test_nothing_sees_an_upload(daemon, client):
    watcher = daemon.watch("uploader")
    client.set(stream="uploader", stats=["motion", "image"], when_busy="drop", max_pending=1)
    client.ask(raw_frame(A))
    client.send(messages(record("r", frames=30, measure=False), {"format": "jpeg", "size": 1}, b"x",
                         *[B] * 30))
    _, error, *lines = client.replies(32)
    assert error["code"] == "bad_frame"
    assert all(line.keys() == {"type", "stream", "seq", "time", "width", "height"} for line in lines)
    assert client.ask(raw_frame(A))["motion"]["change"] == 0
    assert [line["seq"] for line in watcher.replies(2)] == [0, 32]
    assert daemon.status()["streams"]["uploader"]["frames"] == 2


def test_references_are_private_and_can_be_forgotten(daemon, client):
    upload(client, "r", A)
    assert fetch(daemon.connect(), "r") is None and "r" not in daemon.status()["references"]
    client.send(messages({"op": "set", "mask": "r"}, B, B[1:], {"op": "forget", "name": "r"}, B,
                         {"op": "forget", "name": "r"}, FETCH))
    replies = client.finish()
    assert kinds(replies) == ["ok", "frame", "bad_frame", "ok", "bad_frame", "bad_request", "bad_request"]
    assert "40x24" in replies[2]["message"] and "missing" in replies[4]["message"]


def test_motion_starts_afresh_when_other_samples_are_left_out(client):
    def still(*changes):
        client.send(messages(*changes, A, A))
        *_, first, second = client.replies(len(changes) + 2)
        assert second["motion"]["change"] == second["regions"]["r"]["motion"]["change"] == 0
        return first["motion"] is not None, first["regions"]["r"]["motion"] is not None

    region = {"name": "r", "x": 0, "y": 0, "width": 32, "height": 16}
    mask = (B > 200).astype(np.uint8)
    client.set(stats=["motion"], regions=[region])
    still(record("m", measure=False), mask)
    assert still({"op": "set", "valid": [1, None]}) == (False, False)
    assert still({"op": "set", "mask": "m"}) == (False, False)
    assert still(record("m", measure=False), 1 - mask) == (False, False)
    assert still({"op": "set", "regions": [{**region, "shape": "ellipse"}]}) == (True, False)
    assert still(record("other", measure=False), mask, {"op": "set", "threshold": 3}) == (True, True)
    assert still({"op": "set", "stats": ["motion", "label_sums"], "labels": "other"}) == (True, True)


@pytest.mark.parametrize("keys, word", [
    ({"name": None}, "name"), ({"name": ""}, "name"), ({"name": ".r"}, "name"), ({"name": "a/b"}, "name"),
    ({"name": "r" * 65}, "name"), ({"frames": 0}, "frames"), ({"frames": "all"}, "frames"),
    ({"frames": 2**32}, "frames"), ({"keep": "median"}, "variance"), ({"shared": 1}, "shared"),
    ({"measure": False, "filtered": True}, "filtered"), ({"measure": False, "stream": "s"}, "stream"),
    ({"timeout": 1}, "stream"), ({"stream": "s", "timeout": 0}, "timeout"), ({"stream": 1}, "stream"),
    ({"width": 1}, "width")], ids=str)
def test_a_bad_record_leaves_the_one_under_way(daemon, keys, word):
    replies = daemon.exchange(messages(record("r"), {**record("x"), **keys}, A, FETCH))
    assert_error(replies[1], "bad_request", word, fatal=False)
    assert_same(values_of(replies[-1]), A)


def test_reference_bytes(start_daemon):
    daemon = start_daemon(config={"limits": {"reference_bytes": 2 * BYTES}})
    client = daemon.connect()
    for name in "a", "b", "a":
        upload(client, name, A)
    assert_error(try_upload(client, "c", B), "too_large", "reference_bytes", fatal=False)
    assert "count" in client.ask(raw_frame(B)), "the recording has ended"
    upload(daemon.connect(), "c", B)
    client.command("forget", name="a")
    upload(client, "c", B)


def test_one_recording_leaves_room_for_others(start_daemon):
    limits = {"reference_bytes": BYTES, "reference_total_bytes": 8 * BYTES}
    client = start_daemon(config={"limits": limits}).connect()
    client.send(messages(record("r", keep="variance"), A, record("r", frames=2), A, B))
    replies = client.replies(5)
    assert_error(replies[1], "too_large", "one recording", fatal=False)
    assert kinds(replies[2:]) == ["ok", "frame", "frame"]


def test_reference_total_bytes_counts_recordings_and_gets_everything_back(start_daemon):
    daemon = start_daemon(config={"limits": {"reference_total_bytes": 7 * BYTES}})
    other = daemon.connect()
    for ending in [{"op": "forget", "name": "absent"}], [record("r")], [A[1:]], [B], []:
        client = daemon.connect()
        client.send(messages(record("r", frames=2, keep="variance"), A))
        assert kinds(client.replies(2)) == ["ok", "frame"]
        assert_error(try_upload(other, "r", A), "too_large", "reference_total_bytes", fatal=False)
        client.send(messages(*ending))
        client.finish()


def test_neither_an_idle_stream_nor_its_history_keeps_a_forgotten_reference(start_daemon):
    daemon = start_daemon(config={"limits": {"reference_total_bytes": 2 * BYTES}})
    owner = daemon.connect()
    for plane in planes(4, 5):
        upload(owner, "m", plane, shared=True)
        camera = daemon.connect()
        camera.set(mask="m", stats=["motion"])
        assert camera.ask(raw_frame(A))["invalid"] == np.count_nonzero(plane)
        owner.command("forget", name="m")


def test_the_number_of_tiny_references_is_bounded(client):
    client.send(messages(*(item for i in range(257) for item in (record(f"r{i}"), A[:1, :1] + i))))
    *fitting, error = client.replies(2 * 257)
    assert kinds(fitting) == ["ok", "frame"] * 256 + ["ok"]
    assert_error(error, "too_large", "256 references", fatal=False)
    upload(client, "r7", A)
    assert [fetch(client, f"r{i}")[0, 0] for i in (0, 100, 255)] == [A[0, 0] + i for i in (0, 100, 255)]


@pytest.mark.parametrize("limit", ["reply_bytes", "memory_bytes"])
def test_a_fetch_past_a_limit_says_what_to_do(start_daemon, limit):
    client = start_daemon(config={"limits": {limit: 1 << 20}}).connect()
    upload(client, "r", planes(0, 1, (500, 500), np.uint8)[0])
    assert_error(client.ask(FETCH), "too_large", limit, ".npy", fatal=False)


def test_fetches_wait_for_memory(start_daemon):
    daemon = start_daemon(config={"limits": {"memory_bytes": 8 << 20}})
    [plane] = planes(0, 1, (600, 600), np.uint8)
    clients = [daemon.connect() for _ in range(2)]
    upload(clients[0], "r", plane, shared=True)
    for client in clients:
        client.send_unread(messages(*[FETCH] * 10))
    assert wait_until(lambda: daemon.status()["memory_bytes"]) <= 8 << 20
    for client in clients * 10:
        assert_same(values_of(client.reply()), plane)
    wait_until(lambda: daemon.status()["memory_bytes"] == 0, "memory to be given back")


def test_a_connection_does_not_pay_for_regions_that_it_lacks(start_daemon):
    need_plain_daemon()
    daemon = start_daemon()
    daemon.exchange(raw_frame(A), block=8)
    before = daemon.resident_bytes()
    for _ in range(300):
        client = daemon.connect()
        client.set(block=8)
        client.ask(raw_frame(A))
    assert daemon.resident_bytes() - before < 300 * 64 * 1024
