"""A bare connection, for what `framestat bench` doesn't do: references, recordings, and one frame's reply."""

import base64
import fcntl
import json
import mmap
import os
import socket
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from rig import Figures

Array = Any
FORMATS = {"uint8": "gray8", "uint16": "gray16", "int32": "gray32s", "float32": "gray32f"}
PATIENCE_SECONDS = 60


def header_of(frame: Array) -> Figures:
    return {"width": frame.shape[1], "height": frame.shape[0], "format": FORMATS[frame.dtype.name]}


class Connection(ExitStack):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.socket = self.enter_context(socket.socket(socket.AF_UNIX))
        self.socket.settimeout(PATIENCE_SECONDS)
        self.socket.connect(str(path))
        self.lines = self.enter_context(self.socket.makefile("rb"))

    def send(self, **message: Any) -> None:
        self.socket.sendall(json.dumps(message).encode() + b"\n")

    def reply(self) -> Figures:
        reply: Figures = json.loads(self.lines.readline())
        if reply["type"] == "error":
            raise RuntimeError(reply["message"])
        return reply

    def command(self, op: str, **fields: Any) -> Figures:
        self.send(op=op, **fields)
        return self.reply()

    def measure(self, frame: Array) -> Figures:
        self.send(**header_of(frame))
        self.socket.sendall(frame.tobytes())
        return self.reply()

    def measure_bytes(self, data: bytes, **header: Any) -> Figures:
        self.send(**header, size=len(data))
        self.socket.sendall(data)
        return self.reply()

    def share(self, name: str, values: Array) -> None:
        """Uploads a reference that every connection may use."""
        self.command("record", name=name, measure=False, shared=True)
        self.measure(values)

    def fetch(self, name: str) -> Array:
        reply = self.command("fetch", name=name)
        values = np.frombuffer(base64.b64decode(reply["image"]["data"]), "<f4")
        return values.reshape(reply["height"], reply["width"])

    def attach(self, number: int, frames: Array) -> None:
        """Copies the frames into shared memory, back to back."""
        descriptor = os.memfd_create("frames", os.MFD_ALLOW_SEALING)
        self.callback(os.close, descriptor)
        os.ftruncate(descriptor, frames.nbytes)
        fcntl.fcntl(descriptor, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
        with mmap.mmap(descriptor, frames.nbytes) as memory:
            memory.write(frames.data.cast("B"))
        line = json.dumps({"op": "attach", "buffer": number}).encode() + b"\n"
        socket.send_fds(self.socket, [line], [descriptor])
        self.reply()
