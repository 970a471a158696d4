"""What the tests of alarms and tuning share."""

import numpy as np

import frames

LOW, HIGH = (frames.raw_frame(np.full((8, 8), level, np.uint8)) for level in (10, 200))


def too_low(name="low", seconds=0):
    return {"name": name, "figure": "mean", "min": 100, "for": seconds}


def camera(daemon, stream, *checks, **settings):
    client = daemon.connect()
    client.set(stream=stream, stats=["mean"], **({"checks": checks} if checks else {}), **settings)
    return client


def watch(daemon, stream="*", types=("alarm",), **keys):
    watcher = daemon.connect()
    watcher.command("watch", stream=stream, types=types, **keys)
    return watcher


def changes(watcher, count):
    return [(line["stream"], line["name"], line["active"]) for line in watcher.replies(count)]


def leave(client):
    """Returns once the daemon has let the connection go."""
    assert client.finish() == []
