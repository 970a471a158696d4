"""Runs the framestat command."""

import contextlib
import io
import subprocess

import numpy as np
from PIL import Image

from harness import FRAMESTAT, SANITIZER_REPORT, parse_line, run


def framestat(socket, command, *arguments, status=0, **options):
    """The finished process, which must have ended with `status`."""
    done = run([FRAMESTAT, command, "--socket", socket, *arguments], **{"input": b"", **options})
    assert done.returncode == status and not SANITIZER_REPORT.search(done.stderr.decode()), done.stderr
    return done


def printed(done):
    return [parse_line(line) for line in done.stdout.splitlines()]


@contextlib.contextmanager
def running(*command, **options):
    """A process with unbuffered pipes, killed at the end."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([str(word) for word in command], bufsize=0, **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def encoded(samples, format):
    """An array as the bytes of a file in one of Pillow's formats."""
    file = io.BytesIO()
    Image.fromarray(samples).save(file, format)
    return file.getvalue()


def signed_beam():
    """A beam at (40, 20), all of it below zero."""
    y, x = np.mgrid[:48, :64]
    return np.int16(np.rint(900 * np.exp(-(x - 40) ** 2 / 32 - (y - 20) ** 2 / 8)) - 1000)
