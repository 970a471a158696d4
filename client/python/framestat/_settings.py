"""Settings as Python gives them. Arrays among them are uploaded as the connection's own references."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from ._chunks import Chunk
from ._connection import Connection
from ._errors import FramestatError
from ._frames import Frame, describe, to_array
from ._recording import record
from ._replies import Reply

_OPEN = {"min": -np.inf, "max": np.inf}


def _with_references(settings: dict[str, Any], change: Callable[[str, Any], Any]) -> dict[str, Any]:
    """A copy, with `change(key, value)` in each place that takes a reference."""
    def changed(members: dict[str, Any], *keys: str) -> dict[str, Any]:
        return {key: change(key, value) if key in keys else value for key, value in members.items()}

    settings = changed(settings, "mask", "labels")
    if isinstance(settings.get("filters"), (list, tuple)):
        settings["filters"] = [changed(filter, "dark", "flat") if isinstance(filter, dict) else filter
                               for filter in settings["filters"]]
    return settings


def _as_frame(key: str, value: Any) -> Frame | None:
    """None for a name or a number."""
    if isinstance(value, Chunk):
        return describe(value)
    plane = to_array(value)
    if plane.ndim == 0:
        return None
    if plane.ndim != 2:
        raise ValueError(f"`{key}` must have the shape (height, width), not {plane.shape}")
    if plane.dtype.kind not in "biuf":
        raise TypeError(f"`{key}` must hold real numbers, not {plane.dtype}")
    values, left_out = np.asarray(plane), plane.mask if isinstance(plane, np.ma.MaskedArray) else False
    if key == "mask":
        return describe((values != 0) | left_out)
    return describe(np.where(left_out, np.float32("nan"), values.astype(np.float32)))


def _open_ended(settings: dict[str, Any]) -> dict[str, Any]:
    """JSON has no infinity, so there an open end of `valid` is null, and one of a check is absent."""
    def bounded(check: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in check.items()
                if key not in _OPEN or not (value is None or value == _OPEN[key])}

    settings = dict(settings)
    if np.shape(valid := settings.get("valid", ())) == (2,):
        settings["valid"] = [None if end == infinity else end for end, infinity in zip(valid, _OPEN.values())]
    if isinstance(checks := settings.get("checks"), (list, tuple)):
        settings["checks"] = [bounded(check) if isinstance(check, dict) else check for check in checks]
    return settings


def for_tuning(settings: dict[str, Any]) -> dict[str, Any]:
    def named(key: str, value: Any) -> Any:
        if isinstance(value, Chunk) or np.ndim(value):
            raise TypeError(f"a tuned `{key}` names a shared reference; record it with shared=True")
        return value

    return _open_ended(_with_references(settings, named))


class Settings:
    """Each array gets a new name, so that a refused `set` leaves the old one in force."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._serials = itertools.count(1)
        self._uploaded: set[str] = set()  # the names that the daemon may hold

    def change(self, settings: dict[str, Any]) -> Reply:
        def named(key: str, value: Any) -> Any:
            if isinstance(value, str) and value.startswith(prefix) and value not in self._uploaded:
                raise ValueError(f"`{key}` names an array that has since been replaced; pass the array again")
            if (frame := _as_frame(key, value)) is None:
                return value
            name = f"{prefix}{key}.{next(self._serials)}"
            uploads[name] = frame
            return name

        if not settings.get("replies", True):
            raise ValueError("this client waits for every reply, so `replies` must stay true")
        prefix = self._connection.prefix
        uploads: dict[str, Frame] = {}
        settings = _open_ended(_with_references(settings, named))
        if uploads and "replies" in settings:
            self._connection.ask("set", {"replies": True})  # or the uploads may get none
        self._uploaded.update(uploads)
        try:
            for name, frame in uploads.items():
                record(self._connection, {"name": name, "frames": 1, "measure": False}, iter([frame]))
            reply = self._connection.ask("set", settings)
        except (FramestatError, TypeError, ValueError):
            # After any other exception the `set` may yet take effect, so the next one clears up.
            self._forget(set(uploads))
            raise
        in_use: set[Any] = set()
        _with_references(reply["settings"], lambda _, value: in_use.add(value))
        self._forget(self._uploaded - in_use)
        return reply

    def _forget(self, names: set[str]) -> None:
        for name in names:
            self._connection.hold("forget", name=name)
            self._uploaded.discard(name)
        self._connection.flush()
