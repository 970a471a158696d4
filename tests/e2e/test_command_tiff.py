"""The command reads TIFF as tifffile and Pillow do."""

import io
import shutil
import struct

import numpy as np
import pytest
from PIL import Image

from commands import printed
from harness import run
from pictures import Pictures, noise, packed_rows, written

tifffile = pytest.importorskip("tifffile", reason="needs python3-tifffile")

GREY, STACK = noise("u1"), noise("u2", (5, 21, 37))
LAYOUTS = [{}, {"byteorder": ">", "rowsperstrip": 4}, {"tile": (16, 32), "bigtiff": True},
           {"compression": "zlib", "byteorder": ">", "bigtiff": True, "rowsperstrip": 8}]


@pytest.fixture
def pictures(daemon, tmp_path):
    return Pictures(daemon, tmp_path)


def tiff(samples, **options):
    return written(tifffile.imwrite, samples, **options)


def pages(*parts):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        for samples, options in parts:
            writer.write(samples, metadata=None, **options)
    return file.getvalue()


def retagged(data, page=0, **values):
    file = io.BytesIO(data)
    with tifffile.TiffFile(file) as opened:
        for name, value in values.items():
            opened.pages[page].tags[name].overwrite(value)
    return file.getvalue()


def first_directory_only(data):
    start, = struct.unpack_from("<I", data, 4)
    link = start + 2 + 12 * struct.unpack_from("<H", data, start)[0]
    return data[:link] + bytes(4) + data[link + 4:]


@pytest.mark.parametrize("dtype", ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"])
def test_every_type_in_every_layout(pictures, dtype):
    stack = noise(dtype, (2, 21, 37))
    for number, layout in enumerate(LAYOUTS[:2] if dtype == "?" else LAYOUTS):
        data = tiff(stack, **layout)
        pictures.check(data, tifffile.imread(io.BytesIO(data)), piped=number == 1)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f8"])
@pytest.mark.parametrize("channels", [2, 3, 4])
@pytest.mark.parametrize("planar", [False, True])
def test_colours_and_alpha(pictures, dtype, channels, planar):
    samples = noise(dtype, (21, 37, channels))
    for layout in LAYOUTS[1:3]:
        data = tiff(np.moveaxis(samples, 2, 0) if planar else samples, **layout,
                    photometric="rgb" if channels > 2 else "minisblack",
                    planarconfig="separate" if planar else "contig",
                    extrasamples=None if channels == 3 else ["unassalpha"])
        pictures.check(data, [samples[..., :3] if channels > 2 else samples[..., 0]])


@pytest.mark.parametrize("bits, signed", [(2, 0), (4, 0), (4, 1), (10, 0), (12, 0), (12, 1), (24, 0),
                                          (31, 1)])
def test_packed_samples(pictures, bits, signed):
    samples = noise("i4" if signed else "u4") >> 32 - bits
    data = tiff(packed_rows(samples, bits).view("i1"), byteorder=">", metadata=None)
    data = retagged(data, ImageWidth=37, BitsPerSample=bits, SampleFormat=1 + signed)
    pictures.check(data, [samples], full_scale=2**(bits - signed) - 1)


@pytest.mark.parametrize("mode, compression", [
    ("L", "tiff_lzw"), ("I;16", "tiff_adobe_deflate"), ("F", "packbits"), ("RGBA", "tiff_lzw"),
    ("1", "group4"), ("L", "jpeg"), ("RGB", "jpeg"), ("YCbCr", "jpeg")])
def test_what_pillow_writes(pictures, mode, compression):
    image = Image.fromarray(STACK[0] if mode == "I;16" else noise("u1", (21, 37, 3))).convert(mode)
    data = written(image.save, "TIFF", compression=compression)
    expected = np.asarray(Image.open(io.BytesIO(data)).convert("RGB" if mode[0] in "RY" else None))
    pictures.check(data, [expected])


def test_white_is_zero_orientation_and_display_palettes_change_nothing(pictures):
    ramp = np.tile(np.arange(256, dtype="u2") * 257, (3, 1))
    for options in [{"photometric": "miniswhite"}, {"extratags": [(274, "H", 1, 3)]}, {"colormap": ramp},
                    {"colormap": noise("u2", (3, 256)), "imagej": True}]:
        pictures.check(tiff(GREY, **options), [GREY])


def test_pages_may_differ_and_reduced_images_are_no_frames(pictures):
    small = GREY[::4, ::4]
    data = pages((small, {"subfiletype": 1, "subifds": 1}), (small, {"subfiletype": 1}),
                 (STACK[0], {"subifds": 1}), (small, {"subfiletype": 1}), (small, {"subfiletype": 1}),
                 (GREY > 9, {"subfiletype": 4, "photometric": "mask"}), (GREY[:9], {"subfiletype": 2}),
                 (small, {"subfiletype": 1, "subifds": 1}), (STACK[1], {}), (STACK[2], {}))
    pictures.check(data, [STACK[0], GREY[:9], STACK[1], STACK[2]])


def dng(*tags, **options):
    tags = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (1, 0, 2, 1)), (50717, "H", 1, 4095), *tags]
    return pages((noise("u1", (4, 4, 3)), {"subfiletype": 1, "subifds": 2, "photometric": "rgb"}),
                 (STACK[0] >> 4, {"photometric": "cfa", "extratags": tags, **options}),
                 (GREY, {"subfiletype": 1}))


@pytest.mark.parametrize("top, left", [(0, 0), (1, 2), (0, 1)])
def test_a_dng_gives_its_mosaic(pictures, top, left):
    mosaic, data = STACK[0] >> 4, dng((50829, "I", 4, (top, left, 21, 37)))
    pictures.check(data, [mosaic], full_scale=4095)
    reply, = printed(pictures.send(data, "--channels", "each", "--stats", "sum"))
    assert reply["channels"]["r"]["sum"] == mosaic[top % 2::2, (left + 1) % 2::2].sum()


@pytest.mark.parametrize("options", [
    {"imagej": True}, {"imagej": True, "truncate": True, "byteorder": ">"}, {"truncate": True},
    {"truncate": True, "rowsperstrip": 4}])
def test_stacks_with_one_directory(pictures, options):
    data = tiff(STACK, **options)
    pictures.check(data, tifffile.imread(io.BytesIO(data)))
    if "truncate" in options:
        assert "cut short" in pictures.refusal(data[:-100], frames=4)


def test_a_metamorph_stack(pictures):
    data = tiff(STACK, metadata=None, photometric="minisblack",
                extratags=[(33629, "2I", 5, (1, 1) * 5, True)])
    pictures.check(first_directory_only(data), STACK)


def test_redirected_input_is_read_from_where_it_stands(pictures):
    (pictures.folder / "f").write_bytes(b"first" + tiff(STACK))
    with open(pictures.folder / "f", "rb", buffering=0) as file:
        file.seek(5)
        replies = printed(pictures.run("send", "--stats", "sum", input=None, stdin=file))
    assert [reply["sum"] for reply in replies] == [frame.sum() for frame in STACK]


ZIPPED = pages(*((frame, {"compression": "zlib"}) for frame in STACK))
PALETTE = written(Image.fromarray(noise("u1", (21, 37, 3))).quantize().save, "TIFF")
JPEG = written(Image.fromarray(noise("u1", (64, 64))).save, "TIFF", compression="jpeg")
LOSSLESS_DNG = retagged(tiff(STACK[0], photometric="cfa"), Compression=7)


@pytest.mark.parametrize("data, frames, words", [
    (PALETTE, 0, "palette"), (tiff(noise("u1", (9, 9, 4)), photometric="separated"), 0, "CMYK"),
    (tiff(noise("u1", (9, 9, 3)), photometric="cielab"), 0, "Lab"),
    (tiff(noise("u1", (9, 9, 3)), photometric="ycbcr"), 0, "YCbCr"),
    (tiff(noise("i2", (9, 9, 3)), photometric="rgb"), 0, "signed"), (tiff(GREY * 1j), 0, "complex"),
    (tiff(STACK, photometric="minisblack", planarconfig="separate"), 0, "5 channels"),
    (tiff(STACK, volumetric=True, tile=(16, 16, 16)), 0, "volume"), (LOSSLESS_DNG, 0, "lossless JPEG"),
    (retagged(tiff(GREY), Compression=34712), 0, "compression 34712"),
    (retagged(tiff(noise("f4")), BitsPerSample=24), 0, "24 bits"),
    (tiff(GREY, subfiletype=1), 0, "only thumbnails"), (tiff(GREY) * 2, 1, "another TIFF"),
    (tiff(GREY)[:-1], 0, "cut short"), (tiff(GREY)[:12], 0, "cut short"), (ZIPPED[:-99], 4, "cut short"),
    (ZIPPED[:-99] + bytes(99), 4, "damaged"), (JPEG[:900] + b"\xff\xd9" + JPEG[902:], 0, "damaged"),
    (tiff(STACK)[:STACK.nbytes], 1, "after 1 frame(s)"),
    (retagged(tiff(GREY, tile=(16, 32)), TileByteCounts=(512, 0)), 0, "sparse"),
    (first_directory_only(tiff(STACK, imagej=True, compression="zlib")), 1, "stack of 5"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_refusals_name_the_cause(pictures, data, frames, words):
    assert words in pictures.refusal(data, frames=frames)


@pytest.mark.parametrize("bigtiff", [False, True])
def test_a_cut_in_the_link_to_the_next_page_is_noticed(pictures, bigtiff):
    data = tiff(STACK, bigtiff=bigtiff)
    second = tifffile.TiffFile(io.BytesIO(data)).pages[1]
    link = second.offset + (8 + 20 * len(second.tags) if bigtiff else 2 + 12 * len(second.tags))
    for cut in (link, link + 3):
        assert "cut short" in pictures.refusal(data[:cut], frames=2)


@pytest.mark.skipif(not shutil.which("tiff2rgba"), reason="needs libtiff-tools")
def test_the_remedies_for_a_palette_keep_the_values(pictures):
    path, image = pictures.folder / "p", Image.open(io.BytesIO(PALETTE))
    path.write_bytes(PALETTE)
    run(["tiff2rgba", path, pictures.folder / "out"])
    pictures.check((pictures.folder / "out").read_bytes(), [np.asarray(image.convert("RGB"))])
    run(["tiffset", "-s", "262", "1", path])
    pictures.check(path.read_bytes(), [np.asarray(image)])
