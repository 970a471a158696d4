"""The Debian packages, installed under a temporary folder, and an upgrade from those of release 1.0.0."""

import fcntl
import os
import shutil
import sys

import pytest

from capturing import CAPTURE, ENVIRONMENT, Capture, Network, Watcher
from harness import ROOT, Daemon, need_plain_daemon, need_program, parse_line, run
from packaging_tools import copy_sources, succeed

FIRST_RELEASE = "02d839aa0b0a40a584b5936bee512f80a4a8d6e8"
WHITE = "videotestsrc pattern=white num-buffers=3 ! video/x-raw,format=GRAY8,width=32,height=16"


def build(source, *profiles, **variables):
    """The packages, which land beside the source."""
    plain = {key: value for key, value in os.environ.items() if key in ("PATH", "HOME")}
    succeed("dpkg-buildpackage", "-b", "--no-sign", "-P" + ",".join(["pkg.framestat.nocuda", *profiles]),
            cwd=source, env=plain | variables)
    if "DPKG_ROOT:+--root" not in (source / "debian/framestat/DEBIAN/postinst").read_text():
        pytest.skip("this debhelper's scripts would add the user to the real system")
    return packages_in(source.parent)


def packages_in(folder):
    return {path.name.split("_")[0]: path for path in folder.glob("*.deb") if "dbgsym" not in path.name}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The folder of the checkout's packages. They are built once for all of pytest's workers."""
    need_plain_daemon()
    for program in "dh", "systemd-sysusers":
        need_program(program)
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "packages"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not packages_in(folder):
            profiles = [] if CAPTURE.exists() else ["pkg.framestat.nocameras"]
            try:
                build(copy_sources(folder / "source"), *profiles)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise
            shutil.rmtree(folder / "source")
    return folder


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
        """It gives the default answer if dpkg asks about an edited configuration file."""
        succeed(need_program("fakeroot"), "dpkg", f"--root={self.root}", f"--log={self.root}/dpkg.log",
                "--force-script-chrootless", "--force-depends", "--install", *packages, env=self.environment,
                input="\n")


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


def test_lintian_has_no_warning(built):
    succeed(need_program("lintian"), "--fail-on", "error,warning", *built.glob("*.changes"))


def test_the_daemon_and_the_library_install_and_run(built, tmp_path):
    system, packages = System(tmp_path), packages_in(built)
    system.install(packages["framestat"], packages["libframestat1"], packages["libframestat-dev"])
    assert "framestat:" in (system.root / "etc/group").read_text()
    for pattern in ("lib/systemd/system/framestat.socket", "lib/systemd/system/framestat-metrics.timer",
                    "lib/systemd/system/framestat-devices.service", "man1/framestat.1.gz",
                    "man8/framestatd.8.gz", "completions/framestat", "alerts.yml"):
        assert list(system.root.rglob(pattern)), pattern
    assert check_the_daemon(system.root)["count"] == 1
    check_the_library(system.root)
    needs = succeed("dpkg-deb", "--field", packages["framestat"], "Depends")
    assert not [name for name in ("gstreamer", "aravis", "glib") if name in needs]


def test_the_capture_service_and_the_element_install_and_run(built, tmp_path, closing):
    system, packages = System(tmp_path), packages_in(built)
    if "framestat-capture" not in packages:
        pytest.skip("framestat-capture was not built: it needs GStreamer's and Aravis's headers")
    system.install(packages["framestat"], packages["framestat-capture"], packages["gstreamer1.0-framestat"])
    root, program = system.root, system.root / "usr/bin/framestat-capture"
    assert "framestat-capture:" in (root / "etc/group").read_text()
    for pattern in "lib/systemd/system/framestat-capture.service", "man8/framestat-capture.8.gz":
        assert list(root.rglob(pattern)), pattern

    plugins, = root.glob("usr/lib/*/gstreamer-1.0")
    variables = {"GST_PLUGIN_PATH": str(plugins), "GST_REGISTRY": str(tmp_path / "registry")}
    succeed(program, "--config", root / "etc/framestat/cameras.json", "--check", env=ENVIRONMENT | variables)
    daemon = closing(Daemon("cpu", "--stats", "max", program=root / "usr/bin/framestatd"))
    watcher = closing(Watcher(daemon))
    succeed(need_program("gst-launch-1.0"), *WHITE.split(), "!", "framestat", f"socket={daemon.path}",
            "stream=element", "wait=true", "!", "fakesink", env=ENVIRONMENT | variables)
    assert daemon.status()["streams"]["element"]["frames"] == 3
    closing(Capture(closing(Network(tmp_path)), daemon.path, {"name": "white", "source": WHITE},
                    program=program, env=variables))
    assert watcher.next_frames("white")[0]["max"] == 235


@pytest.fixture
def first_release(tmp_path):
    """Its source and its packages. They are unoptimised, which builds much sooner."""
    need_plain_daemon()
    need_program("dh")
    if run([need_program("git"), "cat-file", "-e", FIRST_RELEASE], cwd=ROOT).returncode != 0:
        pytest.skip(f"git's history here lacks release 1.0.0, commit {FIRST_RELEASE[:7]}")
    source = tmp_path / "first/source"
    source.mkdir(parents=True)
    run(["tar", "-x"], cwd=source, input=run(["git", "archive", FIRST_RELEASE], cwd=ROOT).stdout, check=True)
    return source, build(source, DEB_CFLAGS_APPEND="-O0 -g0 -U_FORTIFY_SOURCE",
                         DEB_BUILD_OPTIONS="noautodbgsym")


def test_an_upgrade_keeps_the_configuration_and_the_old_programs(first_release, built, tmp_path):
    (source, old_packages), system = first_release, System(tmp_path)
    system.install(*old_packages.values())
    root, config = system.root, system.root / "etc/framestat/framestat.json"
    edited = config.read_text().replace('"threshold": null', '"threshold": 5')
    config.write_text(edited)

    # The old tests take their programs from a build folder. Here only the daemon and the library are new.
    mixed = tmp_path / "mixed"
    for folder in "daemon", "client", "tests/unit/client":
        (mixed / folder).mkdir(parents=True)
    library, = root.glob("usr/lib/*/libframestat.so")
    shutil.copy(root / "usr/bin/framestat", mixed / "client")
    succeed("cc", root / "usr/share/doc/libframestat-dev/examples/capture.c", f"-I{root}/usr/include",
            library, f"-Wl,-rpath,{library.parent}", "-o", mixed / "tests/unit/client/capture")
    (mixed / "daemon/framestatd").symlink_to(root / "usr/bin/framestatd")

    system.install(*(packages_in(built)[name] for name in old_packages))
    assert succeed(root / "usr/bin/framestatd", "--version") != "framestatd 1.0.0\n"
    assert library.resolve().name != "libframestat.so.1.0.0"
    assert config.read_text() == edited and check_the_daemon(root)["count"] == 2

    inherited = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    succeed(sys.executable, "-m", "pytest", "-q", "--tb=short", "--basetemp", tmp_path / "t",
            "-k", "not manual",  # the old one lacks the daemon's new flags
            "test_command.py", "test_command_send.py", "test_python.py",
            "test_library.py::test_the_example_measures_its_frames", cwd=source / "tests/e2e",
            env=inherited | {"FRAMESTAT_BUILD": str(mixed), "FRAMESTAT_BACKENDS": "cpu"})
