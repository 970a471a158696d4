"""The Debian packages and the Python wheel, built from a copy and installed under a temporary folder."""

import os
import platform
import re
import shutil
import sys

import pytest

from harness import ROOT, Daemon, need_plain_daemon, need_program, parse_line, run

BUILD_SECONDS = 1800


def succeed(*command, **options):
    done = run(command, text=True, timeout=BUILD_SECONDS, **options)
    assert done.returncode == 0, (done.stdout + done.stderr)[-8000:]
    return done.stdout


def copy_sources(folder):
    need_plain_daemon()
    if not (ROOT / ".git").exists():
        pytest.skip("packages are built from a git checkout")
    for name in succeed("git", "ls-files", "-z", cwd=ROOT).split("\0")[:-1]:
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder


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


class System:
    """An empty root for dpkg. The scripts find stand-ins for whatever would reach a running systemd."""

    def __init__(self, folder):
        self.root, stand_ins = folder / "root", folder / "stand-ins"
        (self.root / "var/lib/dpkg").mkdir(parents=True)
        stand_ins.mkdir()
        for name in "systemctl", "deb-systemd-invoke", "deb-systemd-helper":
            (stand_ins / name).symlink_to(shutil.which("true"))
        self.environment = os.environ | {"PATH": f"{stand_ins}:{os.environ['PATH']}:/usr/sbin:/sbin"}

    def install(self, *packages):
        succeed(need_program("fakeroot"), "dpkg", f"--root={self.root}", f"--log={self.root}/dpkg.log",
                "--force-script-chrootless", "--force-depends", "--install", *packages, env=self.environment,
                input="")


def check_the_daemon(root):
    """As the unit starts it, and with nothing from the checkout."""
    config = root / "etc/framestat/framestat.json"
    with Daemon("cpu", "--config", config, program=root / "usr/bin/framestatd", cwd=root) as daemon:
        succeed("sh", root / "usr/share/doc/framestat/examples/smoke.sh", daemon.path, cwd=root)
        return parse_line(succeed(root / "usr/bin/framestat", "send", "--socket", daemon.path,
                                  input="P2 2 1 255 9 200\n").encode())


def check_the_library(root):
    library, = root.glob("usr/lib/*/libframestat.so")
    environment = os.environ | {"PKG_CONFIG_LIBDIR": f"{library.parent}/pkgconfig",
                                "PKG_CONFIG_SYSROOT_DIR": str(root),
                                "PKG_CONFIG_ALLOW_SYSTEM_CFLAGS": "1", "PKG_CONFIG_ALLOW_SYSTEM_LIBS": "1",
                                "LD_LIBRARY_PATH": str(library.parent)}
    flags = succeed("pkg-config", "--cflags", "--libs", "framestat", env=environment).split()
    succeed("cc", root / "usr/share/doc/libframestat-dev/examples/capture.c", *flags, "-o", root / "capture")
    with Daemon("cpu", program=root / "usr/bin/framestatd") as daemon:
        assert succeed(root / "capture", daemon.path, env=environment).count('"type":"frame"') == 100


def next_release(package, folder):
    succeed("dpkg-deb", "--raw-extract", package, folder)
    control = folder / "DEBIAN/control"
    control.write_text(re.sub("(?m)^Version: .*", r"\g<0>.1", control.read_text()))
    succeed("dpkg-deb", "--build", "--root-owner-group", folder, folder.with_suffix(".deb"))
    return folder.with_suffix(".deb")


def test_the_debian_packages_build_install_and_upgrade(tmp_path):
    for program in "dh", "lintian", "systemd-sysusers":
        need_program(program)
    source = copy_sources(tmp_path / "source")
    plain = {key: value for key, value in os.environ.items() if key in ("PATH", "HOME")}
    succeed("dpkg-buildpackage", "-b", "--no-sign", "-Ppkg.framestat.nocuda", cwd=source, env=plain)
    succeed("lintian", "--fail-on", "error,warning", *tmp_path.glob("*.changes"))
    if "DPKG_ROOT:+--root" not in (source / "debian/framestat/DEBIAN/postinst").read_text():
        pytest.skip("this debhelper's scripts would add the user to the real system")
    shutil.rmtree(source)

    system = System(tmp_path)
    system.install(*(package for package in tmp_path.glob("*.deb") if "dbgsym" not in package.name))
    assert "framestat:" in (system.root / "etc/group").read_text()
    for pattern in ("lib/systemd/system/framestat.socket", "lib/systemd/system/framestat-metrics.timer",
                    "lib/systemd/system/framestat-devices.service", "man1/framestat.1.gz",
                    "man8/framestatd.8.gz", "completions/framestat", "alerts.yml"):
        assert list(system.root.rglob(pattern)), pattern
    assert check_the_daemon(system.root)["count"] == 1
    check_the_library(system.root)

    (system.root / "etc/framestat/framestat.json").write_text('{"settings": {"threshold": 5}}')
    system.install(next_release(*tmp_path.glob("framestat_*.deb"), tmp_path / "next"))
    assert check_the_daemon(system.root)["count"] == 2
