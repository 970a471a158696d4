"""The command reads FITS as astropy does."""

import io

import numpy as np
import pytest

from harness import need_shared
from pictures import Pictures, noise, written

fits = pytest.importorskip("astropy.io.fits", reason="needs python3-astropy")

PLANE, CUBE = noise("i2"), noise("u2", (3, 21, 37))


@pytest.fixture
def pictures(daemon, tmp_path):
    return Pictures(daemon, tmp_path)


def file_of(*parts):
    return written(fits.HDUList(list(parts)).writeto)


def image(samples, **cards):
    """The cards describe the samples as they are stored."""
    part = fits.PrimaryHDU(samples)
    part.header.update(cards)
    return file_of(part)


def compressed(samples, **options):
    return file_of(fits.PrimaryHDU(), fits.CompImageHDU(samples.copy(), **options))


def by_astropy(data):
    arrays = [part.data for part in fits.open(io.BytesIO(data)) if part.is_image and np.ndim(part.data) >= 2]
    return [plane for array in arrays for plane in array.reshape(-1, *array.shape[-2:])]


TABLE = fits.BinTableHDU.from_columns([fits.Column("a", "J", array=np.arange(999))])


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"])
def test_every_type_keeps_its_values_and_row_order(pictures, dtype):
    cube = noise(dtype, (2, 3, 21, 37))
    if dtype[0] == "f":
        cube[0, 0, 0, :4] = np.nan, np.inf, -np.inf, 1e-40
    pictures.check(image(cube.copy()), cube.reshape(-1, 21, 37), piped=dtype[0] == "i")


@pytest.mark.parametrize("dtype, scale, zero, result", [
    ("i2", 1, 100, int), ("i2", -3, 7, int), ("u1", 1, -5, int), ("i2", 0.25, 1000.5, float),
    ("i2", 1e9, 0, float), ("i4", 1, 5, float), ("i8", 0.5, 0, float), ("f4", 2, -1, float)])
def test_bscale_and_bzero_are_applied(pictures, dtype, scale, zero, result):
    stored = noise(dtype)
    data, expected = image(stored, BSCALE=scale, BZERO=zero), stored.astype(result) * scale + zero
    np.testing.assert_allclose(by_astropy(data)[0], expected, rtol=1e-6, atol=1e-3)
    pictures.check(data, [expected])


@pytest.mark.parametrize("zero", [0, 32768])
def test_blank_samples_are_left_out(pictures, zero):
    blank = PLANE[3, 4]
    reply, = pictures.check(image(PLANE, BZERO=zero, BLANK=blank),
                            [np.where(PLANE == blank, np.nan, PLANE + np.float64(zero))])
    assert reply["invalid"] == (PLANE == blank).sum()


@pytest.mark.parametrize("dtype, method", [
    ("u1", "RICE_1"), ("u2", "RICE_1"), ("i4", "GZIP_2"), ("i2", "HCOMPRESS_1"), ("f4", "RICE_1"),
    ("f8", "GZIP_1")])
def test_compressed_tiles(pictures, dtype, method):
    cube = noise(dtype, (2, 21, 37))
    if dtype[0] == "f":
        cube[1, 2, 3] = np.nan
    data = compressed(cube, compression_type=method)
    assert "id" not in pictures.check(data, by_astropy(data))[0]


def test_every_image_is_read_and_named_and_tables_are_not(pictures):
    data = file_of(fits.PrimaryHDU(PLANE), TABLE, fits.ImageHDU(CUBE.copy(), name='S"I'),
                   fits.ImageHDU(np.arange(9)), fits.CompImageHDU(PLANE[:9].copy(), name="DQ"), TABLE)
    replies = pictures.check(data, by_astropy(data))
    assert [reply.get("id") for reply in replies] == [None, "S?I", "S?I", "S?I", "DQ"]
    assert b"merged" in pictures.run("record", "r", "picture", status=1).stderr


def test_files_may_follow_each_other_or_lack_their_padding(pictures):
    pictures.check(image(PLANE) + image(CUBE.copy())[:2880 + CUBE.nbytes], [PLANE, *CUBE], piped=True)


@pytest.mark.filterwarnings("ignore:The following header keyword")
def test_a_real_star_field(pictures):
    data = need_shared("samples/stars.fits").read_bytes()
    part = fits.open(io.BytesIO(data), do_not_scale_image_data=True)[0]  # astropy would scale in floats
    pictures.check(data, [np.float64(part.data) * part.header["BSCALE"] + part.header["BZERO"]])


@pytest.mark.parametrize("name", ["a.fits[1]", "a.fits[1:2,1:2]", "a.fits+1", "a.fits(out.fits)", "!a.fits",
                                  " a.fits", "stdin", "mem:", "file://a.fits"])
def test_a_name_is_only_a_name(pictures, name):
    (pictures.folder / "file:").mkdir()
    (pictures.folder / "a.fits").write_bytes(image(CUBE.copy()))
    pictures.check(image(PLANE), [PLANE], name=name)
    assert not (pictures.folder / "out.fits").exists()


@pytest.mark.parametrize("data, frames, words", [
    (image(PLANE)[:99], 0, "cut short"), (image(PLANE)[:2880], 0, "cut short"),
    (image(CUBE.copy())[:2879 + CUBE.nbytes], 2, "cut short"), (compressed(PLANE)[:-2000], 0, "cut short"),
    (file_of(fits.PrimaryHDU(PLANE), TABLE)[:-2880], 1, "cut short"),
    (file_of(fits.PrimaryHDU(PLANE), fits.ImageHDU(PLANE))[:6000], 1, "after 1 frame(s)"),
    (file_of(fits.PrimaryHDU(PLANE), fits.ImageHDU(PLANE))[:5000], 1, "cut short"),
    (file_of(fits.PrimaryHDU(), TABLE), 0, "tables"),
    (image(PLANE).replace(b"BITPIX", b"BITPIG"), 0, "BITPIX"),
    (image(PLANE, BZERO=77777).replace(b"77777", b"'x'  "), 0, "BZERO"),
    (image(np.int64([[2**40]])), 0, "neither"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_refusals_name_the_cause(pictures, data, frames, words):
    assert words in pictures.refusal(data, frames=frames)
