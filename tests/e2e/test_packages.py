"""The Python wheel, built from a copy and installed under a temporary folder, and what Meson refuses."""

import platform
import sys

import pytest

from harness import ROOT, need_plain_daemon, need_program, run
from packaging_tools import copy_sources, succeed


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_python_package_installs(daemon, tmp_path, origin):
    for module in "pip", "wheel":
        pytest.importorskip(module)
    source = copy_sources(tmp_path / "source")
    pip, offline = [sys.executable, "-m", "pip"], ["--no-index", "--no-deps", "--no-build-isolation"]
    if origin == "wheel":
        succeed(*pip, "wheel", *offline, "--wheel-dir", tmp_path, source / "client/python")
        package, = tmp_path.glob(f"framestat-{daemon.status()['version']}-py3-none-any.whl")
    else:
        for words in ["init"], ["add", "client"], ["commit", "-m", "Copy"]:
            succeed("git", "-c", "user.name=test", "-c", "user.email=test@test.invalid", *words, cwd=source)
        package = f"git+{source.as_uri()}#subdirectory=client/python"
    succeed(*pip, "install", *offline, "--target", tmp_path / "site", package)
    assert (tmp_path / "site/framestat/py.typed").exists()
    program = "import framestat, sys; print(framestat.Client(sys.argv[1]).measure([[1, 2]])['block_sums'])"
    assert succeed(sys.executable, "-c", program, daemon.path, cwd=tmp_path / "site") == "[[3]]\n"


@pytest.mark.parametrize("family, endian, flags", [("x86", "little", "'-m32'"), ("s390x", "big", "")])
def test_meson_refuses_an_unsupported_processor(tmp_path, family, endian, flags):
    need_plain_daemon()
    if platform.machine() != "x86_64":
        pytest.skip("the compiler of an x86-64 machine stands in for the cross compilers")
    (tmp_path / "cross.ini").write_text(
        f"[binaries]\nc = ['{need_program('cc')}', {flags}]\n[properties]\nskip_sanity_check = true\n"
        f"[host_machine]\nsystem = 'linux'\ncpu_family = '{family}'\ncpu = '{family}'\n"
        f"endian = '{endian}'\n")
    done = run([need_program("meson"), "setup", "--cross-file", "cross.ini", "build", ROOT],
               cwd=tmp_path, text=True)
    assert done.returncode != 0 and "needs a 64-bit little-endian processor" in done.stdout, done.stdout
