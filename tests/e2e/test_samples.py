"""Each outside sample in one of our containers gives what djpeg or NumPy gives, or is refused."""

import pytest

from containers import assert_stream_holds, picture_of, read_jpeg, read_netpbm, read_y4m
from expect import assert_error
from harness import SHARED, need_shared

REFUSED = {"monkey12.jpg": "12-bit", "pil_sample_cmyk.jpg": "CMYK"}
CONTAINERS = {".jpg", ".mpo", ".pgm", ".ppm", ".pfm", ".y4m"}
NAMES = sorted({path.name for path in SHARED.glob("samples/*") if path.suffix in CONTAINERS} - set(REFUSED))


def pictures_in(path):
    data = path.read_bytes()
    if path.suffix == ".jpg":
        return [read_jpeg(data)]
    if path.suffix == ".mpo":
        # Its pictures start with Exif segments, and their thumbnails don't.
        return [read_jpeg(data), read_jpeg(data[data.index(b"\xff\xd8\xff\xe1", 1):])]
    return list(read_y4m(data)) if path.suffix == ".y4m" else [picture_of(*read_netpbm(data))]


@pytest.mark.parametrize("name", NAMES or ["none"])
def test_a_sample_is_measured(daemon, name):
    path = need_shared(f"samples/{name}")
    assert_stream_holds(daemon, path.read_bytes(), pictures_in(path))


@pytest.mark.parametrize("name", REFUSED)
def test_a_sample_is_refused(daemon, name):
    refusal, after = daemon.exchange(need_shared(f"samples/{name}").read_bytes(), b"P5 1 1 255 \xff")
    assert_error(refusal, "bad_frame", REFUSED[name], fatal=False)
    assert after["count"] == 1
