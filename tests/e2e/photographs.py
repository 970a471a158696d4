"""Photographs as phones and cameras save them, with further pictures or a video behind the end marker."""

import struct

from containers import segment

UNTYPED, PREVIEW, STEREO, PRIMARY, GAIN_MAP = 0, 0x010001, 0x020002, 0x030000, 0x050000
XMP = b'http://ns.adobe.com/xap/1.0/\0<x:xmpmeta xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/"/>'
FIRST_BOX = b"mp42\0\0\0\0isommp42"


def with_segment(data, marker, body):
    return data[:2] + segment(marker, body) + data[2:]


def with_index(data, *others, order=">", gap=0):
    """The JPEG alone, with an MPF index (CIPA DC-007) of the (type, bytes) that follow it."""
    def indexed(entries):
        fields = struct.pack(order + "HHI4sHHIIHHII", 0xB000, 7, 4, b"0100", 0xB001, 4, 1, len(entries),
                             0xB002, 7, 16 * len(entries), 50)
        tiff = (b"MM" if order == ">" else b"II") + struct.pack(order + "HIH", 42, 8, 3) + fields + bytes(4)
        table = b"".join(struct.pack(order + "IIII", *entry, 0) for entry in entries)
        return with_segment(data, 0xE2, b"MPF\0" + tiff + table)

    end = len(indexed([(0, 0, 0)] * (1 + len(others))))
    entries = [(PRIMARY, end, 0)]
    for kind, other in others:
        entries.append((kind, len(other), end + gap - 10))  # offsets count from the TIFF header
        end += gap + len(other)
    return indexed(entries)


def multi_picture(data, *others, order=">", gap=b""):
    return with_index(data, *others, order=order, gap=len(gap)) + b"".join(gap + other for _, other in others)


def box(kind, body):
    return struct.pack(">I4s", 8 + len(body), kind) + body


def long_box(kind, body):
    return struct.pack(">I4sQ", 1, kind, 16 + len(body)) + body


def video(body, data_box=box):
    return box(b"ftyp", FIRST_BOX) + data_box(b"mdat", body) + box(b"moov", b"tracks")


def samsung_trailer(name, data):
    block = struct.pack("<HHI", 0, 0xA30, len(name)) + name + data
    directory = b"SEFH" + struct.pack("<IIHHII", 106, 1, 0, 0xA30, len(block), len(block))
    return block + directory + struct.pack("<I", len(directory)) + b"SEFT"
