"""Walks a JPEG's Huffman codes as ITU-T T.81 describes them, without libjpeg, and says where they fail."""

import re
from collections import defaultdict
from dataclasses import dataclass

from frames import ceil_div

MISSING_CODE, MISSING_DATA = "a code that its table lacks", "a scan that ends early"
BASELINE, PROGRESSIVE, TABLES, END, SCAN, RESTART_INTERVAL = 0xC0, 0xC2, 0xC4, 0xD9, 0xDA, 0xDD


class Damage(Exception):
    pass


@dataclass
class Segment:
    marker: int
    start: int
    body: bytes
    coded: range  # where a scan's data lies


def segments(data):
    at = 2
    while data[at + 1] != END:
        body_end = end = at + 2 + int.from_bytes(data[at + 2:at + 4], "big")
        if data[at + 1] == SCAN:
            end = re.compile(rb"\xFF[^\0\xD0-\xD7]").search(data, body_end).start()
        yield Segment(data[at + 1], at, data[at + 4:body_end], range(body_end, end))
        at = end


def read_tables(body):
    """Each table's class and number, and its symbols by their codes, as strings of bits (annex C)."""
    while body:
        counts, codes, code = body[1:17], [], 0
        for length, count in enumerate(counts, 1):
            codes += [f"{code + i:0{length}b}" for i in range(count)]
            code = (code + count) * 2
        yield body[0], dict(zip(codes, body[17:]))
        body = body[17 + len(codes):]


class Bits:
    def __init__(self, stuffed):
        data = stuffed.replace(b"\xFF\0", b"\xFF")
        self.bits, self.at = f"{int.from_bytes(data, 'big'):0{8 * len(data)}b}", 0

    def take(self, count):
        self.at += count
        if self.at > len(self.bits):
            raise Damage(MISSING_DATA)
        return self.bits[self.at - count:self.at]

    def symbol(self, table):
        for end in range(self.at + 1, self.at + 17):
            if (symbol := table.get(self.bits[self.at:end])) is not None:
                self.at = end
                return symbol
        self.take(17)
        raise Damage(MISSING_CODE)


class Scan:
    """One restart interval of a scan. A block is the set of its coefficients that aren't zero."""

    def __init__(self, stuffed, progressive, first, last, refining):
        self.bits, self.progressive, self.refining = Bits(stuffed), progressive, refining
        self.first, self.last, self.empty_blocks = first, last, 0

    def walk(self, block, dc_table, ac_table):
        if self.first == 0:
            self.bits.take(1 if self.refining else self.bits.symbol(dc_table))
        at = max(self.first, 1)
        while at <= self.last and not self.empty_blocks:
            zeros, size = divmod(self.bits.symbol(ac_table), 16)
            if size or zeros == 15:
                at = self.coefficient(block, at, zeros, size) + 1
            else:
                self.empty_blocks = int("1" + self.bits.take(zeros * self.progressive), 2)
        if self.empty_blocks:
            self.empty_blocks -= 1
            if self.refining:
                self.bits.take(sum(at <= known <= self.last for known in block))

    def coefficient(self, block, at, zeros, size):
        self.bits.take(size)
        while self.refining and at <= self.last and (at in block or zeros):
            if at in block:
                self.bits.take(1)
            else:
                zeros -= 1
            at += 1
        at += 0 if self.refining else zeros
        if size:
            block.add(min(at, 63))
        return at


def units(frame, components):
    """The minimum coded units of a scan, as lists of (component, row, column) (annex A.2)."""
    height, width = int.from_bytes(frame[1:3], "big"), int.from_bytes(frame[3:5], "big")
    sampling = {frame[i]: divmod(frame[i + 1], 16) for i in range(6, len(frame), 3)}
    most_across, most_down = map(max, zip(*sampling.values()))
    if len(components) == 1:
        across, down = sampling[components[0]]
        width, height, sampling = width * across, height * down, {components[0]: (1, 1)}
    return [[(name, row * sampling[name][1] + y, column * sampling[name][0] + x)
             for name in components for y in range(sampling[name][1]) for x in range(sampling[name][0])]
            for row in range(ceil_div(height, 8 * most_down))
            for column in range(ceil_div(width, 8 * most_across))]


def walk_scan(data, segment, frame, tables, interval, blocks):
    chosen = dict(zip(segment.body[1:-3:2], segment.body[2:-3:2]))
    first, last, approximation = segment.body[-3:]
    all_units = units(frame.body, list(chosen))
    pieces = re.split(rb"\xFF[\xD0-\xD7]", data[segment.coded.start:segment.coded.stop])
    interval = interval or len(all_units)
    for start, piece in zip(range(0, len(all_units), interval), pieces, strict=True):
        scan = Scan(piece, frame.marker == PROGRESSIVE, first, last, approximation >= 16)
        for unit in all_units[start:start + interval]:
            for place in unit:
                dc, ac = divmod(chosen[place[0]], 16)
                scan.walk(blocks[place], tables.get(dc), tables.get(16 + ac))


def first_damage(data):
    """MISSING_CODE, MISSING_DATA or None. The markers must be sound."""
    frame, tables, interval, blocks = None, {}, 0, defaultdict(set)
    try:
        for segment in segments(data):
            if segment.marker in (BASELINE, PROGRESSIVE):
                frame = segment
            elif segment.marker == TABLES:
                tables.update(read_tables(segment.body))
            elif segment.marker == RESTART_INTERVAL:
                interval = int.from_bytes(segment.body, "big")
            elif segment.marker == SCAN:
                walk_scan(data, segment, frame, tables, interval, blocks)
    except Damage as damage:
        return damage.args[0]
    return None
