"""The status command."""

import frames
import oracle
from expect import assert_matches
from harness import FRAMESTATD, run, wait_until

FRAME = frames.random_frame(0)


def test_a_new_daemon(start_daemon, backend):
    status = start_daemon().status()
    assert_matches(status, {"protocol": 1, "backend": backend, "connections": 1, "pending": 0, "frames": 0,
                            "errors": 0, "dropped": 0, "batches": 0})
    assert status["streams"] == {}
    assert status["latency_us"].keys() == {"p50", "p99"}
    assert status["version"] in run([FRAMESTATD, "--version"], text=True).stdout.split()
    assert (status["device"] is None) == (backend == "cpu")
    assert 0 <= status["uptime"] < 300


def test_each_frame_is_in_one_total(start_daemon):
    daemon = start_daemon()
    camera = daemon.connect()
    camera.set(stream="a", stats=["sharpness"])
    camera.send(FRAME.message() * 5 + FRAME.message(bayer="rggb") + b'{"op":"nonsense"}\n')
    daemon.exchange(FRAME, FRAME.message()[:-1], stream="b")
    camera.send({"op": "status"})
    status = camera.replies(8)[-1]
    assert_matches(status, {"frames": 6, "errors": 2, "dropped": 0, "pending": 0, "streams": {
        "a": {"connected": True, "frames": 5, "errors": 1, "dropped": 0},
        "b": {"frames": 1, "errors": 1, "dropped": 0}}})
    assert 1 <= status["batches"] <= 6
    assert 0 < status["latency_us"]["p50"] <= status["latency_us"]["p99"]


def test_last_holds_the_single_numbers_of_the_latest_frame(client):
    client.set(stream='last "é"\n', stats=oracle.STATISTICS)
    client.ask(frames.random_frame(1))
    reply = client.ask(FRAME)
    stream = client.command("status")["streams"]['last "é"\n']
    singles = ("count", "sum", "mean", "stddev", "min", "max", "sharpness")
    assert_matches(stream, {"last_time": reply["time"], "last": {name: reply[name] for name in singles}})
    assert not stream["last"].keys() & {"block_sums", "row_means", "column_means", "histogram", "image"}


def test_a_stream_is_connected_while_any_of_its_connections_is(daemon):
    first, second = daemon.connect(), daemon.connect()
    watcher = daemon.watch("pair")
    for camera in (first, second):
        camera.set(stream="pair")
        camera.ask(FRAME)
    watcher.replies(2)
    for camera, connected in ((first, True), (second, False)):
        camera.close()
        assert watcher.reply()["type"] == "end"
        assert_matches(daemon.status()["streams"]["pair"], {"connected": connected, "frames": 2})


def test_only_the_latest_1024_streams_are_kept(start_daemon):
    daemon = start_daemon()
    for batch in range(11):
        names = ["steady", *(f"s{batch}-{i}" for i in range(100))]
        daemon.exchange(*(part for name in names for part in ({"op": "set", "stream": name}, FRAME)))
    streams = daemon.status()["streams"]
    assert len(streams) == 1024
    assert "s0-0" not in streams and "s10-99" in streams
    assert streams["steady"]["frames"] == 11
    assert not streams["s10-0"]["connected"]


def test_memory_is_given_back(start_daemon):
    daemon = start_daemon()
    daemon.exchange(*[frames.random_frame(0, 1000, 1000)] * 5, stats=oracle.STATISTICS)
    wait_until(lambda: daemon.status()["memory_bytes"] == 0, "memory_bytes to fall")
