"""Sends picture files with the command, and compares every sample that the daemon got."""

import base64
import io
import struct
import zlib

import numpy as np

from commands import framestat, printed

DTYPES = {"gray8": "u1", "gray16": "<u2", "gray16s": "<i2", "gray32": "<u4", "gray32s": "<i4",
          "gray32f": "<f4"}


def noise(dtype, shape=(21, 37), seed=0):
    """Over the type's whole range, as far as 32 bits go."""
    random, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind in "fb":
        values = random.normal(0, 1000, shape)
        return (values > 0 if dtype.kind == "b" else values).astype(dtype)
    limits = np.iinfo(f"{dtype.kind}{min(dtype.itemsize, 4)}")
    return random.integers(limits.min, limits.max, shape, endpoint=True).astype(dtype)


def written(write, *arguments, **options):
    file = io.BytesIO()
    write(file, *arguments, **options)
    return file.getvalue()


def chunk(name, data=b""):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def packed_rows(samples, bits):
    """Each row's samples from the highest bit down, padded to whole bytes."""
    digits = np.int64(samples)[..., None] >> np.arange(bits - 1, -1, -1) & 1
    return np.packbits(np.uint8(digits.reshape(len(samples), -1)), axis=1)


def png(samples, depth, colour_type=0, interlaced=False, chunks=b""):
    """Pillow writes few of PNG's kinds."""
    adam7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    passes = [samples[y::down, x::across] for y, x, down, across in adam7] if interlaced else [samples]
    rows = b"".join(b"\0" + row.tobytes() for part in passes for row in packed_rows(part, depth))
    header = struct.pack(">IIBBBBB", samples.shape[1], len(samples), depth, colour_type, 0, 0, interlaced)
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunks + chunk(b"IDAT", zlib.compress(rows))
            + chunk(b"IEND"))


def samples_of(reply, height=None):
    height = height or reply["height"]
    if "channels" in reply:
        return np.dstack([samples_of(reply["channels"][name], height) for name in "rgb"])
    image = reply["image"]
    return np.frombuffer(base64.b64decode(image["data"]), DTYPES[image["format"]]).reshape(height, -1)


class Pictures:
    def __init__(self, daemon, folder):
        self.daemon, self.folder = daemon, folder

    def run(self, command, *words, **options):
        return framestat(self.daemon.path, command, *words, cwd=self.folder, **options)

    def send(self, data, *flags, piped=False, name="picture", **options):
        if piped:
            return self.run("send", *flags, input=data, **options)
        (self.folder / name).write_bytes(data)
        return self.run("send", *flags, "--", name, **options)

    def check(self, data, frames, full_scale=None, **options):
        """The file holds just these frames, with integers as integers. Returns the replies."""
        flags = ["--channels", "each"] if any(frame.ndim == 3 for frame in frames) else []
        replies = printed(self.send(data, "--stats", "image,count", *flags, **options))
        assert [reply["index"] for reply in replies] == list(range(len(frames)))
        for reply, frame in zip(replies, frames):
            got, floats = samples_of(reply), frame.dtype.kind == "f"
            assert (got.dtype.kind == "f", got.shape) == (floats, frame.shape)
            np.testing.assert_array_equal(got, np.float32(frame) if floats else frame)
            if full_scale:
                assert reply["count"] == (frame > full_scale // 2).sum()
        return replies

    def refusal(self, data, *flags, frames=0, **options):
        """The one message that it gets, after so many frames."""
        done = self.send(data, "--stats", "sum", *flags, status=1, **options)
        assert [reply["type"] for reply in printed(done)] == ["frame"] * frames
        message, = done.stderr.decode().splitlines()
        return message
