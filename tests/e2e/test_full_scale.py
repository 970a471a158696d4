"""The warning about words above a format's full scale."""

import numpy as np
import pytest

import bslz4
import frames
from measuring import HALF, LEVEL, MEDIAN, check, region

WIDTH, HEIGHT = 301, 37
CORNER = region("corner", 0, 0, 5, 5, stats=["sum"])


def with_word(x, y, word=4096, format="gray12", plane="y", **options):
    """A frame at its full scale but for one word. Its padding is noise."""
    spec = frames.LAYOUTS[frames.resolve(format)[0]]
    planes = {name: np.full(frames.component_shape(spec, name, WIDTH, HEIGHT), spec.full_scale)
              for name in spec.components}
    planes[plane][y, x] = word
    return frames.raw_frame(planes, format, **options)


def warned(daemon, sent, references=None, **settings):
    """It also checks that the frames are measured as they are."""
    return ["warning" in reply for reply in check(daemon, sent, references, **settings)]


def test_it_names_the_cause_and_the_remedy(daemon):
    high_aligned = frames.raw_frame(np.arange(96).reshape(8, 12) << 8, "Mono12")
    [reply] = check(daemon, [high_aligned], stats=["max"])
    assert all(words in reply["warning"] for words in ("full scale", "aligned", "byte order", "gray16"))


@pytest.mark.parametrize("stride", [None, 2 * WIDTH + 6, 2 * WIDTH + 5])
def test_one_word_anywhere_is_found_and_padding_is_not(daemon, stride):
    places = [(x, y) for x in (0, 7, 8, 127, 255, 256, WIDTH - 1) for y in (0, 15, 16, HEIGHT - 1)]
    sent = [with_word(x, y, word, stride=stride) for x, y in places for word in (4096, 0)]
    assert warned(daemon, sent) == [True, False] * len(places)


@pytest.mark.parametrize("settings", [
    *({"stats": [name]} for name in "count histogram percentiles image max spots motion".split()),
    *({"filters": filters} for filters in (
        [MEDIAN], [LEVEL], [HALF], [MEDIAN] * 3, [HALF, MEDIAN, LEVEL], [{"name": "correct", "dark": 5000}])),
    {"valid": [0, 4095]}, {"valid": [0, 4095], "stats": ["image"]}, {"mask": "all"},
    {"mask": "all", "filters": [MEDIAN]}, {"regions": [region("elsewhere", 0, 0, 5, 5)]},
    {"stats": [], "regions": [CORNER, region("b", 9, 9, 99, 9, stats=["sum"])]},
], ids=str)
def test_whatever_the_settings(daemon, settings):
    sent = [with_word(20, 10, word, format) for format in ("gray12", "gray12be") for word in (0x8000, 1)]
    assert warned(daemon, sent, {"all": np.ones((HEIGHT, WIDTH))}, **settings) == [True, False] * 2


def test_every_layout_with_spare_bits_on_top_has_it(daemon):
    layouts = {name: spec for name, spec in frames.LAYOUTS.items()
               if 8 < spec.bits < 16 and not spec.packing and not spec.shift}
    sent = [with_word(3, 3, spec.full_scale + excess, name, spec.components[-1])
            for name, spec in layouts.items() for excess in (1, 0)]
    assert warned(daemon, sent, stats=["max"], channels="each") == [True, False] * len(layouts)


def test_a_mosaics_last_channel(daemon):
    assert warned(daemon, [with_word(1, 1, format="BayerRG12")], channels="each") == [True]


def test_words_that_are_not_read_are_not_judged(daemon):
    assert warned(daemon, [with_word(1, 1, format="yuv420p12le", plane="u")]) == [False]
    assert warned(daemon, [with_word(1, 1)], filters=[HALF]) == [False]
    assert warned(daemon, [with_word(5, 0)], stats=[], regions=[CORNER]) == [False]


def test_a_larger_full_scale_or_a_16_bit_format_lifts_it(daemon):
    sent = [with_word(0, 0, 5000, full_scale=8191), with_word(0, 0, 5000, "gray16", full_scale=4095),
            with_word(0, 0, 4095, full_scale=4000), with_word(0, 0, 5000, full_scale=4000)]
    assert warned(daemon, sent) == [False, False, False, True]


def test_y4m_has_it(daemon):
    stream = b"YUV4MPEG2 W2 H1 Cmono10\nFRAME\n\x00\x00\x00\x04FRAME\n\xff\x03\xff\x03"
    assert ["warning" in reply for reply in daemon.exchange(stream)] == [True, False]


def test_chunks_have_it(daemon):
    sent = []
    for frame in with_word(300, 36), with_word(300, 36, 0):
        chunk = bslz4.encode(frame.picture.planes["y"])
        sent += [{**frame.header, "compression": "bslz4", "size": len(chunk)}, chunk]
    replies = daemon.exchange(*sent)
    assert ["warning" in reply for reply in replies] == [True, False]
