"""The client."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator
from contextlib import closing
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._connection import Connection, Mailbox
from ._fields import fields, fields_in_turn, whole
from ._frames import Image, describe
from ._pipeline import Pipeline
from ._recording import counted, record
from ._replies import Reply, image_array
from ._settings import Settings, for_tuning
from ._socket import SocketPath
from ._watcher import Names, Watcher

_MOST_FRAMES = (1 << 32) - 1
_STREAM_TIMEOUT = 10  # the daemon's default
_OWN_COMMANDS = {"watch": "Client.watch", "attach": "Client.map", "detach": "Client.map"}


def _recording_seconds(keys: dict[str, Any]) -> float:
    """How long the daemon may stay silent while it records a stream."""
    frames, timeout = keys.get("frames") or 1, keys.get("timeout") or _STREAM_TIMEOUT
    if keys.get("stream") is None or not (isinstance(frames, Real) and isinstance(timeout, Real)):
        return 0
    return max(0, float(frames) * float(timeout))


class Client:
    """A connection to framestatd, for one thread at a time.

    `path` defaults to $FRAMESTAT_SOCKET, or else the service's socket. A wait that makes no progress for
    `timeout` seconds raises TimeoutError. Other keywords are settings, as for `set`.
    """

    def __init__(self, path: SocketPath = None, *, timeout: float | None = None, **settings: Any) -> None:
        self._connection = Connection(path, timeout)
        self._settings = Settings(self._connection)
        try:
            self.set(**{"replies": True, **settings})
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.socket.close()

    def set(self, **settings: Any) -> dict[str, Any]:
        """Changes the named settings for later frames, all or none, and returns all of them.

        `mask`, `labels`, and a `correct` filter's `dark` and `flat` take a reference's name, or an array.
        """
        in_force: dict[str, Any] = self._settings.change(settings)["settings"]
        return in_force

    def measure(self, image: Image, *, format: str | None = None, size: tuple[int, int] | None = None,
                full_scale: int | None = None, id: str | int | None = None, number: int | None = None,
                captured: float | None = None) -> Reply:
        """Measures an array of shape (height, width) or (height, width, 3 or 4), or a `Chunk`.

        `format` overrides the one that its type implies, as in "bgr24" or "gray12", and `full_scale` that
        format's own. With `size`, which is (width, height), or with the format "jpeg", its bytes are sent as
        they are. `id`, the camera's frame `number` and the time `captured`, in seconds, are in the result.
        """
        frame = describe(image, format, size, full_scale).with_fields(fields(id, number, captured))
        return self._connection.measure(frame, Mailbox())

    def map(self, images: Iterable[Image], *, format: str | None = None, size: tuple[int, int] | None = None,
            full_scale: int | None = None, ids: Iterable[str | int | None] | None = None,
            numbers: Iterable[int | None] | None = None, captured: Iterable[float | None] | None = None,
            depth: int = 32) -> Iterator[Reply]:
        """Yields what `measure` would for each image, in order, with up to `depth` of them in flight.

        An image is copied before the next is asked for, so a source may reuse its array. `ids`, `numbers`
        and `captured` are each asked for one item after each image.
        """
        if depth < 1:
            raise ValueError("depth must be at least 1")
        depth = min(depth, operator.length_hint(images) or depth)
        frames = (describe(image, format, size, full_scale).with_fields(own)
                  for image, own in zip(images, fields_in_turn(ids, numbers, captured)))
        return Pipeline(self._connection, Mailbox(), depth).run(frames)

    def record(self, name: str, images: Image | Iterable[Image] | None = None, *, frames: int | None = None,
               keep: str = "mean", filtered: bool = False, measure: bool = False, shared: bool = False,
               stream: str | None = None, timeout: float | None = None, format: str | None = None,
               size: tuple[int, int] | None = None, full_scale: int | None = None,
               depth: int = 32) -> list[Reply]:
        """Makes the reference `name` out of one image, a stack or iterable of them, or a running `stream`.

        It holds each pixel's "mean", "variance", "sum", "min" or "max" over the first `frames` images: by
        default all that were passed, or one of a stream. If the call fails, an older reference of that name
        stays. With `measure` the images' results are returned, and otherwise the list is empty.
        """
        if not isinstance(name, str):
            raise TypeError(f"record takes the reference's name first, not a {type(name).__name__}")
        if (images is None) == (stream is None):
            raise TypeError("record takes either images or stream=")
        if depth < 1:
            raise ValueError("depth must be at least 1")
        count = None if frames is None else whole("frames", frames, 1, _MOST_FRAMES)
        request: dict[str, Any] = {"name": name, "keep": keep, "filtered": filtered, "shared": shared}
        if timeout is not None:
            request["timeout"] = timeout
        if images is None:
            if measure or format or size or full_scale:
                raise TypeError("measure=, format=, size= and full_scale= are for images, not for a stream")
            self.command("record", **request, stream=stream, frames=count or 1)
            return []
        source, count = counted(images, count, lambda image: describe(image, format, size, full_scale))
        request.update(frames=count, measure=measure or filtered)
        results: list[Reply] = []
        record(self._connection, request, source, depth, results.append if measure else lambda _: None)
        return results

    def fetch(self, name: str) -> NDArray[np.float32]:
        """A reference's values."""
        reply = self.command("fetch", name=name)
        return image_array(reply["image"], reply["width"], reply["height"])

    def forget(self, name: str | None = None, *, stream: str | None = None) -> None:
        """Removes the reference that `fetch` would find, or a `stream`'s alarms, scene and tuning."""
        if (name is None) == (stream is None):
            raise TypeError("forget takes either a reference's name or stream=")
        self.command("forget", **({"name": name} if stream is None else {"stream": stream}))

    def tune(self, stream: str, **settings: Any) -> Reply:
        """Lays settings over those of whoever sends a stream; None lifts one.

        The answer has all the tuned `settings` and their `revision`, so a call with none only reads.
        """
        return self.command("tune", stream=stream, **({"settings": for_tuning(settings)} if settings else {}))

    def learn(self, stream: str) -> None:
        """Has `health` take the stream's next frames for its scene."""
        self.command("learn", stream=stream)

    def command(self, op: str, **keys: Any) -> Reply:
        """Sends any command of the protocol, and returns its answer."""
        if op in _OWN_COMMANDS:
            raise ValueError(f"{op!r} would put this client out of step; use {_OWN_COMMANDS[op]}")
        if op == "set":
            return self._settings.change(keys)
        if op == "record":
            if keys.get("stream") is None:
                raise ValueError("a bare 'record' of this client's frames would be cancelled by the next "
                                 "array in a setting; use Client.record, with measure=True for the results")
            self._connection.cancel_recording()
        return self._connection.ask(op, keys, grace=_recording_seconds(keys) if op == "record" else 0)

    def status(self, pattern: str | None = None) -> Reply:
        """The daemon's back end and totals, and its latest streams that match a shell pattern."""
        return _status(self._connection, pattern)

    def watch(self, pattern: str = "*", *, types: Names | None = None, every: float | None = None,
              fields: Names | None = None) -> Watcher:
        """Follows the streams that match a shell pattern, on a connection of its own. See `Watcher`."""
        socket = self._connection.socket
        return Watcher(pattern, socket.path, timeout=socket.timeout, types=types, every=every, fields=fields)


def _status(connection: Connection, pattern: str | None) -> Reply:
    return connection.ask("status", {} if pattern is None else {"stream": pattern})


def status(path: SocketPath = None, *, timeout: float | None = None, pattern: str | None = None) -> Reply:
    """The daemon's back end and totals, and its latest streams that match a shell pattern."""
    connection = Connection(path, timeout)
    with closing(connection.socket):
        return _status(connection, pattern)
