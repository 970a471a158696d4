"""libframestat as its users get it. The unit tests cover its calls."""

import re

import pytest

from harness import BUILD, ROOT, need_plain_daemon, need_program, parse_line, run

LIBRARY = BUILD / "client/libframestat.so"
HEADER = ROOT / "client/lib/framestat.h"


def test_the_example_measures_its_frames(daemon):
    done = run([BUILD / "tests/unit/client/capture", daemon.path])
    assert (done.returncode, done.stderr) == (0, b"")
    replies = [parse_line(line) for line in done.stdout.splitlines()]
    assert [(reply["seq"], reply["mean"], reply["count"]) for reply in replies] == [
        (number, 2 * number, 720 * 540 * (2 * number > 100)) for number in range(100)]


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
