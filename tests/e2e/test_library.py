"""libframestat as its users get it. The unit tests cover its calls."""

import base64
import io
import json
import os
import re
import tarfile

import numpy as np
import pytest

import bslz4
from harness import BUILD, ROOT, need_plain_daemon, need_program, parse_line, run

LIBRARY = BUILD / "client/libframestat.so"
HEADER = ROOT / "client/lib/framestat.h"
RELEASE = "02d839a"  # 1.0.0


def check_the_example(done):
    assert (done.returncode, done.stderr) == (0, b"")
    replies = [parse_line(line) for line in done.stdout.splitlines()]
    assert [(reply["seq"], reply["mean"], reply["count"]) for reply in replies] == [
        (number, 2 * number, 720 * 540 * (2 * number > 100)) for number in range(100)]


def test_the_example_measures_its_frames(daemon):
    check_the_example(run([BUILD / "tests/unit/client/capture", daemon.path]))


def test_the_daemon_gets_commands_and_header_fields_by_copy_and_by_ring(daemon):
    done = run([BUILD / "tests/unit/client/header_fields", daemon.path])
    assert (done.returncode, done.stderr) == (0, b"")
    *frames, fetched = map(parse_line, done.stdout.splitlines())
    assert [[frame.get(key) for key in ("count", "number", "missed", "captured")] for frame in frames] == [
        [2, 5, None, 1798193980.000001], [2, 9, 3, 0.00025]]
    assert np.frombuffer(base64.b64decode(fetched["image"]["data"]), "<f4").tolist() == [-14, 80, 120, 198]


def test_chunks_go_in_and_arrays_come_out_by_copy_and_by_ring(daemon):
    image = np.random.default_rng(0).integers(0, 4096, (48, 70), np.uint16)
    done = run([BUILD / "tests/unit/client/chunk_arrays", daemon.path], input=bslz4.encode(image))
    assert (done.returncode, done.stderr, done.stdout.count(b"\n")) == (0, b"", 8)
    for reply, *means in map(json.loads, done.stdout.splitlines()):
        assert (reply["row_means"]["shape"], reply["row_means"]["dtype"]) == ([48], "<f8")
        assert np.allclose(means, image.mean(1), 0, 1e-4)


def compile_c(*arguments):
    done = run([need_program("cc"), "-D_GNU_SOURCE", "-Wall", *arguments], text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A folder with the released library's sources, example and unit tests, and the library built."""
    need_plain_daemon()
    archive = run([need_program("git"), "-C", ROOT, "archive", RELEASE, "client", "tests/unit/client"])
    if archive.returncode:
        pytest.skip("this checkout lacks the release's commit")
    folder = tmp_path_factory.mktemp("release")
    tarfile.open(fileobj=io.BytesIO(archive.stdout)).extractall(folder)
    compile_c("-shared", "-fPIC", "-fvisibility=hidden", "-Wl,-soname,libframestat.so.1",
              *folder.glob("client/lib/*.c"), "-o", folder / LIBRARY.name)
    return folder


@pytest.mark.parametrize("kept", ["binary", "source"])
def test_programs_of_the_release_work_with_this_library(daemon, release, tmp_path, kept):
    include, library = {"binary": (release / "client/lib", release),
                        "source": (HEADER.parent, LIBRARY.parent)}[kept]
    flags = ["-Werror", f"-I{include}", f"-L{library}", "-lframestat"]
    compile_c(release / "client/example/capture.c", *flags, "-o", tmp_path / "capture")
    compile_c(release / "tests/unit/client/test_library.c", *flags, "-lcmocka", "-pthread",
              "-o", tmp_path / "unit")

    environment = os.environ | {"LD_LIBRARY_PATH": str(LIBRARY.parent), "LD_BIND_NOW": "1"}
    assert f"=> {LIBRARY}.1 " in run(["ldd", tmp_path / "capture"], env=environment, text=True).stdout
    check_the_example(run([tmp_path / "capture", daemon.path], env=environment))
    done = run([tmp_path / "unit"], env=environment, text=True)
    assert done.returncode == 0 and "PASSED" in done.stderr, done.stdout + done.stderr


def test_the_library_exports_its_header_and_prints_nothing():
    need_plain_daemon()
    dynamic = run([need_program("readelf"), "-W", "--dynamic", "--dyn-syms", LIBRARY], text=True).stdout
    assert "soname: [libframestat.so.1]" in dynamic
    exported = re.findall(r"GLOBAL +DEFAULT +\d+ (\w+)", dynamic)
    assert set(exported) == set(re.findall(r"\b(framestat_\w+)\(", HEADER.read_text()))
    assert not re.search(r"UND (stdout|stderr|_*printf|puts|perror|abort|exit)", dynamic)


@pytest.mark.parametrize("compiler, standard", [("cc", "c99"), ("c++", "c++11")])
def test_the_header_stands_alone(compiler, standard):
    done = run([need_program(compiler), f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-Werror",
                "-fsyntax-only", "-x", standard[:-2], HEADER])
    assert done.returncode == 0, done.stderr
