"""Frames in ffmpeg's and GStreamer's formats, packed by those tools' own libraries."""

import ctypes
import ctypes.util
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_uint, c_uint8, c_uint64, c_void_p

import numpy as np
import pytest

from frames import Frame, gray, rgb, yuv

WIDTH, HEIGHT = 16, 8  # neither tool pads these


def need_library(name):
    path = ctypes.util.find_library(name)
    if not path:
        pytest.skip(f"lib{name} is not installed")
    return ctypes.CDLL(path)


def address(array):
    return c_void_p(array.ctypes.data)


class Planes:
    """Zeroed planes of those shapes in bytes, as both libraries take them."""

    def __init__(self, shapes):
        self.arrays = [np.zeros(shape, np.uint8) for shape in shapes]
        self.data = (c_void_p * 4)(*map(address, self.arrays))
        self.strides = (c_int * 4)(*(columns for _, columns in shapes))

    def frame(self, name, components, depths, is_rgb, chroma_step):
        if depths[0] < 8:  # RGB565 is widened by repeating its top bits
            components = [part << 8 - bits | part >> 2 * bits - 8 for part, bits in zip(components, depths)]
        full_scale = 1 if components[0].dtype.kind == "f" else 2 ** max(depths[0], 8) - 1
        if components[0].dtype.kind != "f":
            components = [part.astype(np.min_scalar_type(full_scale)) for part in components]
        if len(components) < 3:
            picture = gray(components[0], full_scale)
        elif is_rgb:
            picture = rgb(np.dstack(components[:3]), full_scale)
        else:
            picture = yuv(*components[:3], chroma_step, full_scale)
        header = {"width": WIDTH, "height": HEIGHT, "format": name}
        return Frame(header, b"".join(array.tobytes() for array in self.arrays), picture)


class AVComponentDescriptor(ctypes.Structure):
    _fields_ = [(name, c_int) for name in ("plane", "step", "offset", "shift", "depth")]


class AVPixFmtDescriptor(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("count", c_uint8), ("shift_x", c_uint8), ("shift_y", c_uint8),
                ("flags", c_uint64), ("components", AVComponentDescriptor * 4)]
    RGB, FLOAT = 1 << 5, 1 << 9


class Ffmpeg:
    def __init__(self):
        self.library = need_library("avutil")
        version = self.library.avutil_version() >> 16
        if version < 57:
            pytest.skip("libavutil is older than ffmpeg 5")
        self.newer = version > 57  # it may have names that we have not heard of
        self.library.av_pix_fmt_desc_next.restype = POINTER(AVPixFmtDescriptor)
        self.formats, pointer = {}, None
        while pointer := self.library.av_pix_fmt_desc_next(pointer):
            self.formats[pointer.contents.name.decode()] = pointer

    def frame(self, name):
        pointer = self.formats[name]
        format, rng = pointer.contents, np.random.default_rng(0)
        parts = format.components[:format.count]
        chroma = (HEIGHT >> format.shift_y, WIDTH >> format.shift_x)
        shapes = [chroma if index in (1, 2) else (HEIGHT, WIDTH) for index in range(len(parts))]
        sizes = {part.plane: (rows, columns * part.step) for part, (rows, columns) in zip(parts, shapes)}
        planes, components = Planes([sizes[plane] for plane in sorted(sizes)]), []
        for index, (part, shape) in enumerate(zip(parts, shapes)):
            samples = (rng.random(shape, np.float32) if format.flags & format.FLOAT
                       else rng.integers(0, 2 ** part.depth, shape, np.uint32))
            for y, row in enumerate(samples):
                self.library.av_write_image_line2(address(row), planes.data, planes.strides, pointer, 0, y,
                                                  index, len(row), 4)
            components.append(samples)
        return planes.frame(name, components, [part.depth for part in parts], format.flags & format.RGB,
                            (1 << format.shift_x, 1 << format.shift_y))


class GstVideoFormatInfo(ctypes.Structure):
    _fields_ = [("format", c_int), ("name", c_char_p), ("description", c_char_p), ("flags", c_uint),
                ("bits", c_uint), ("count", c_uint), ("shift", c_uint * 4), ("depth", c_uint * 4),
                ("step", c_int * 4), ("planes", c_uint), ("plane", c_uint * 4), ("offset", c_uint * 4),
                ("shift_x", c_uint * 4), ("shift_y", c_uint * 4), ("unpack_format", c_int),
                ("unpack", CFUNCTYPE(None, c_void_p, c_int, c_void_p, c_void_p, c_void_p, *[c_int] * 3)),
                ("pack_lines", c_int),
                ("pack", CFUNCTYPE(None, c_void_p, c_int, c_void_p, c_int, c_void_p, c_void_p, *[c_int] * 3))]
    RGB = 1 << 1


class GStreamer:
    def __init__(self):
        self.library = need_library("gstvideo-1.0")
        self.library.gst_init(None, None)
        self.library.gst_version_string.restype = c_char_p
        self.newer = self.library.gst_version_string() > b"GStreamer 1.23"
        self.library.gst_video_format_get_info.restype = POINTER(GstVideoFormatInfo)
        self.library.gst_video_formats_raw.restype = POINTER(c_int)
        count = c_uint()
        numbers = self.library.gst_video_formats_raw(ctypes.byref(count))[:count.value]
        pointers = map(self.library.gst_video_format_get_info, numbers)
        self.formats = {pointer.contents.name.decode(): pointer for pointer in pointers}

    def frame(self, name):
        pointer = self.formats[name]
        format, parts = pointer.contents, range(pointer.contents.count)
        sizes = {format.plane[part]: (HEIGHT >> format.shift_y[part],
                                      (WIDTH >> format.shift_x[part]) * format.step[part]) for part in parts}
        planes = Planes([sizes[plane] for plane in sorted(sizes)])
        # Its common form has alpha and three colours, at the top of bytes or words.
        bits = self.library.gst_video_format_get_info(format.unpack_format).contents.depth[0]
        pixels = np.random.default_rng(0).integers(0, 2 ** bits, (HEIGHT, WIDTH, 4), f"u{bits // 8}")
        for y, row in enumerate(pixels):
            format.pack(pointer, 0, address(row), 0, planes.data, planes.strides, 0, y, WIDTH)
        for y, row in enumerate(pixels):
            format.unpack(pointer, 0, address(row), planes.data, planes.strides, 0, y, WIDTH)
        components = [pixels[::1 << format.shift_y[part], ::1 << format.shift_x[part], part + 1] >>
                      bits - format.depth[part] for part in parts[:3]]
        return planes.frame(name, components, format.depth[:3], format.flags & format.RGB,
                            (1 << format.shift_x[1], 1 << format.shift_y[1]))
