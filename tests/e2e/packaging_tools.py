"""Builds from a copy of the checkout."""

import shutil

import pytest

from harness import ROOT, need_plain_daemon, run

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
