"""Records and fetches references, and says what NumPy makes of the same frames."""

import base64
import warnings

import numpy as np

from frames import json_line, raw_frame

KEEPS = {"mean": np.nanmean, "variance": np.nanvar, "sum": np.nansum, "min": np.nanmin, "max": np.nanmax}


def planes(seed, count=1, shape=(24, 40), dtype=np.uint16):
    return list(np.random.default_rng(seed).integers(0, 250, (count, *shape)).astype(dtype))


def kept(keep, samples):
    """NaN marks a sample that is left out."""
    stack = np.array(samples, np.float64)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return np.where(np.isnan(stack).all(0), np.nan, KEEPS[keep](stack, 0)).astype(np.float32)


def messages(*items):
    """One write's worth of commands, arrays and bytes."""
    return b"".join(json_line(item) if isinstance(item, dict) else
                    raw_frame(item).message() if isinstance(item, np.ndarray) else item for item in items)


def record(name, **keys):
    return {"op": "record", "name": name, **keys}


def kinds(replies):
    return [reply.get("code", reply["type"]) for reply in replies]


def try_upload(client, name, plane, **keys):
    """The frame's line."""
    client.command(**record(name, measure=False, **keys))
    return client.ask(raw_frame(plane))


def upload(client, name, plane, **keys):
    reply = try_upload(client, name, plane, **keys)
    assert reply["type"] == "frame", reply


def values_of(reply):
    assert reply["type"] == "ok" and reply["image"]["format"] == "gray32f", reply
    data = base64.b64decode(reply["image"]["data"], validate=True)
    return np.frombuffer(data, "<f4").reshape(reply["height"], reply["width"])


def fetch(client, name):
    """None for an unknown name."""
    reply = client.ask({"op": "fetch", "name": name})
    return None if reply.get("code") == "bad_request" and name in reply["message"] else values_of(reply)


def assert_same(values, expected):
    assert values is not None and values.shape == expected.shape
    np.testing.assert_allclose(values, expected, rtol=1e-6, atol=1e-6)


def tap(daemon, name, stream, **keys):
    """A client that waits for a stream's frames. The daemon has one loop, which makes the order certain."""
    client = daemon.connect()
    client.send(messages({"op": "set"}, record(name, stream=stream, **keys)))
    client.reply()
    daemon.status()
    return client
