"""Test sources for real sending programs."""

import contextlib
import http.server
import os
import shlex
import threading

from containers import netpbm, part, random_samples
from frames import random_frame
from harness import need_program, parse_line, run

FRAMES = 3


def ffmpeg(*arguments, input=b""):
    result = run([need_program("ffmpeg"), "-loglevel", "error", *arguments], input=input)
    assert result.returncode == 0, result.stderr
    return result.stdout


def raw_video(path, format, width, height, pix_fmt=None):
    """Writes frames of noise; returns ffmpeg's options to read them, and their pictures."""
    frames = [random_frame(seed, width, height, format) for seed in range(FRAMES)]
    path.write_bytes(b"".join(frame.data for frame in frames))
    options = f"-f rawvideo -pix_fmt {pix_fmt or format} -s {width}x{height} -i {shlex.quote(str(path))}"
    return options, [frame.picture for frame in frames]


def lossless_video(path, width=64, height=48):
    """Writes H.264 in the container that the name implies, and returns its pictures."""
    options, pictures = raw_video(path.with_suffix(".yuv"), "yuv420p", width, height)
    ffmpeg(*shlex.split(options), "-c:v", "libx264", "-qp", "0", path)
    return pictures


def still_files(pattern, shape, maxval=255):
    """Writes files of noise in the format that a name such as 1.png implies, and returns their pictures."""
    frames = [netpbm(random_samples(seed, shape, maxval), maxval) for seed in range(FRAMES)]
    ffmpeg("-f", "image2pipe", "-c:v", "ppm" if len(shape) == 3 else "pgm", "-i", "-", pattern,
           input=b"".join(frame.data for frame in frames))
    return [frame.picture for frame in frames]


def pipeline(script, daemon, folder):
    """The replies that a shell script prints; it finds the daemon at $SOCKET."""
    for program in ("nc", "ffmpeg", "gst-launch-1.0", "curl", "socat"):
        if program in script.split():
            need_program(program)
    result = run(["bash", "-e", "-o", "pipefail", "-c", script], cwd=folder, input=b"",
                 env={**os.environ, "SOCKET": str(daemon.path), "no_proxy": "*"})
    assert result.returncode == 0, (script, result.stderr, result.stdout[-500:])
    return [parse_line(line) for line in result.stdout.splitlines()]


@contextlib.contextmanager
def mjpeg_camera(jpegs):
    """Serves them as a network camera does, on loopback, and gives the URL."""
    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.send_header("Transfer-Encoding", "chunked")
            self.send_header("Connection", "close")
            self.end_headers()
            parts = [part(data, "Content-Type: image/jpeg", f"Content-Length: {len(data)}") for data in jpegs]
            for chunk in [*parts, b""]:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/video"
        finally:
            server.shutdown()
