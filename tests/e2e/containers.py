"""Writes and reads Netpbm, PFM, Y4M and JPEG, with NumPy and libjpeg-turbo's own programs."""

import re
from dataclasses import dataclass

import numpy as np

import oracle
from expect import assert_matches
from frames import Picture, ceil_div, gray, json_line, rgb, yuv
from harness import need_program, run

Y4M_CHROMA_STEPS = {"411": (4, 1), "420": (2, 2), "422": (2, 1), "444": (1, 1)}
EVERY_PIXEL = {"stats": ["count", "row_means", "image"], "channels": "each"}


@dataclass
class Encoded:
    data: bytes
    picture: Picture


def assert_measured(replies, pictures, /, **settings):
    assert len(replies) == len(pictures), replies
    for reply, picture in zip(replies, pictures):
        assert_matches(reply, oracle.measure(picture, **settings))


def assert_stream_holds(daemon, data, pictures):
    """Checks the default reply, and then each pixel of each channel."""
    for settings in ({}, EVERY_PIXEL):
        assert_measured(daemon.exchange(data, **settings), pictures, **settings)


def picture_of(samples, full_scale=None):
    return (rgb if samples.ndim == 3 else gray)(samples, full_scale)


def random_samples(seed, shape, maxval=255):
    return np.random.default_rng(seed).integers(0, maxval, shape, np.min_scalar_type(maxval), endpoint=True)


def netpbm(samples, maxval=255, plain=False, line_end="\n"):
    kind = (2 if plain else 5) + (samples.ndim == 3)
    header = f"P{kind}\n# a comment, 1 2\n{samples.shape[1]} {samples.shape[0]}\n{maxval}\n"
    text = "".join(" ".join(map(str, row.ravel())) + "\n" for row in samples) if plain else ""
    binary = b"" if plain else samples.astype(samples.dtype.newbyteorder(">")).tobytes()
    return Encoded((header + text).replace("\n", line_end).encode() + binary, picture_of(samples, maxval))


def pfm(samples, scale):
    header = f"P{'F' if samples.ndim == 3 else 'f'}\n{samples.shape[1]} {samples.shape[0]}\n{scale}\n"
    return Encoded(header.encode() + samples[::-1].astype("<f4" if scale < 0 else ">f4").tobytes(),
                   picture_of(samples))


def read_netpbm(data):
    """The samples and full scale of one Netpbm or PFM file."""
    header = re.match(rb"P(.)" + rb"(?:\s|#.*\n)+(\S+)" * 3 + rb"\s", data)
    kind, width, height, scale = header[1].decode(), int(header[2]), int(header[3]), float(header[4])
    shape, body = (height, width, 3) if kind in "36F" else (height, width), data[header.end():]
    if kind in "fF":
        return np.frombuffer(body, "<f4" if scale < 0 else ">f4").reshape(shape)[::-1].astype(np.float32), 1
    dtype = np.min_scalar_type(int(scale))
    samples = list(map(int, body.split())) if kind in "23" else np.frombuffer(body, dtype.newbyteorder(">"))
    return np.array(samples, dtype).reshape(shape), int(scale)


def y4m_layout(space, width, height):
    """The planes' shapes, the chroma step and the full scale."""
    depth = re.search(r"(?:mono|p)(\d+)$", space)
    full_scale, step = 2 ** int(depth[1] if depth else 8) - 1, Y4M_CHROMA_STEPS.get(space[:3])
    chroma = [(ceil_div(height, step[1]), ceil_div(width, step[0]))] * 2 if step else []
    return [(height, width), *chroma, *[(height, width)] * space.endswith("alpha")], step, full_scale


def y4m_picture(planes, step, full_scale):
    return yuv(*planes[:3], step, full_scale) if step else gray(planes[0], full_scale)


def y4m_frame(seed, space, width, height):
    shapes, step, full_scale = y4m_layout(space, width, height)
    planes = [random_samples([seed, i], shape, full_scale) for i, shape in enumerate(shapes)]
    data = b"FRAME\n" + b"".join(plane.tobytes() for plane in planes)
    return Encoded(data, y4m_picture(planes, step, full_scale))


def read_y4m(data):
    header, _, rest = data.partition(b"\n")
    tags = {tag[0]: tag[1:] for tag in header.decode().split()}
    shapes, step, full_scale = y4m_layout(tags.get("C", "420"), int(tags["W"]), int(tags["H"]))
    while rest:
        planes, rest = [], rest.partition(b"\n")[2]
        for shape in shapes:
            planes.append(np.frombuffer(rest, np.min_scalar_type(full_scale), np.prod(shape)).reshape(shape))
            rest = rest[planes[-1].nbytes:]
        yield y4m_picture(planes, step, full_scale)


def read_jpeg(data):
    def decoded(*flags):
        return read_netpbm(run([need_program("djpeg"), *flags], input=data).stdout)[0]
    samples = decoded()
    return rgb(samples, luma=decoded("-grayscale")) if samples.ndim == 3 else gray(samples)


def jpeg(seed, *flags, width=43, height=29):
    """Noise, through cjpeg with these flags."""
    source = netpbm(random_samples(seed, (height, width, 3))).data
    data = run([need_program("cjpeg"), *flags], input=source, check=True).stdout
    return Encoded(data, read_jpeg(data))


def segment(marker, body):
    return bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2, "big") + body


def part(body, *headers):
    """One part of a multipart stream."""
    return "\r\n".join(["--frame", *headers, "", ""]).encode() + body + b"\r\n"


def sized(data, **fields):
    return json_line({"format": "jpeg", "size": len(data), **fields}) + data


FRAMINGS = {"bare": bytes, "multipart": part, "sized": sized}
