"""Cameras for the tests of framestat-capture. Each prints a line once it listens, and runs until killed.

    stand_ins.py rtsp PORT FILE WIDTH HEIGHT [LOGIN]    lossless H.264 of one I420 picture; /sound has sound
    stand_ins.py http PORT FILE [LOGIN]                 MJPEG of one JPEG, which /still.jpg gives alone
    stand_ins.py gige ADDRESS LOSS                      Aravis's camera, which loses that share of its packets

A line on the GigE camera's standard input triggers it, and is answered once the frame is on its way.
"""

import importlib
import sys
import time
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

RATE = 10
SOFTWARE_TRIGGER = 0x30C


def library(name, version):
    importlib.import_module("gi").require_version(name, version)
    return importlib.import_module(f"gi.repository.{name}")


def serve_rtsp(port, file, width, height, login=None):
    gst, rtsp = library("Gst", "1.0"), library("GstRtspServer", "1.0")
    gst.init([])
    video = (f"filesrc location={file} ! rawvideoparse format=i420 width={width} height={height} ! "
             f"imagefreeze is-live=true ! video/x-raw,framerate={RATE}/1 ! x264enc pass=quant quantizer=0 "
             f"speed-preset=ultrafast tune=zerolatency threads=1 key-int-max={RATE} ! "
             "rtph264pay config-interval=-1")
    factory, with_sound = rtsp.RTSPMediaFactory(), rtsp.RTSPMediaFactory()
    factory.set_launch(f"( {video} name=pay0 )")
    # With two streams, this server now and then sends a viewer no video. So timed tests take one.
    sound = "audiotestsrc is-live=true ! mulawenc ! rtppcmupay"
    with_sound.set_launch(f"( {sound} name=pay0 {video} name=pay1 )")
    server = rtsp.RTSPServer(address="127.0.0.1", service=port, backlog=64)
    if login:
        auth, token = rtsp.RTSPAuth(), rtsp.RTSPToken()
        token.set_string("media.factory.role", "viewer")
        auth.set_supported_methods(library("GstRtsp", "1.0").RTSPAuthMethod.DIGEST)
        auth.add_digest(*login.split(":", 1), token)
        server.set_auth(auth)
        factory.add_role_from_structure(gst.Structure.new_from_string(
            "viewer, media.factory.access=true, media.factory.construct=true"))
    server.get_mount_points().add_factory("/video", factory)
    server.get_mount_points().add_factory("/sound", with_sound)
    assert server.attach(None)
    print("ready", flush=True)
    library("GLib", "2.0").MainLoop().run()


def serve_http(port, file, login=None):
    jpeg = Path(file).read_bytes()
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)

    class Handler(BaseHTTPRequestHandler):
        def answer(self, code, header, value):
            self.send_response(code)
            self.send_header(header, value)
            self.end_headers()

        def do_GET(self):
            if login and self.headers["Authorization"] != f"Basic {b64encode(login.encode()).decode()}":
                self.answer(401, "WWW-Authenticate", 'Basic realm="camera"')
            elif self.path == "/still.jpg":
                self.answer(200, "Content-Type", "image/jpeg")
                self.wfile.write(jpeg)
            elif self.path != "/video":
                self.send_error(404, f"no {self.path}")
            else:
                self.answer(200, "Content-Type", "multipart/x-mixed-replace; boundary=frame")
                while True:
                    self.wfile.write(part)
                    time.sleep(1 / RATE)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

        def handle_error(self, *_):
            """A viewer has left."""

    server = Server(("127.0.0.1", int(port)), Handler)
    print("ready", flush=True)
    server.serve_forever()


def serve_gige(address, loss):
    server = library("Aravis", "0.8").GvFakeCamera.new(address, address)
    assert server.is_running()
    server.props.gvsp_lost_ratio = float(loss)
    camera = server.get_fake_camera()
    print("ready", flush=True)
    for _ in sys.stdin:
        camera.write_register(SOFTWARE_TRIGGER, 1)
        while camera.read_register(SOFTWARE_TRIGGER)[1]:
            time.sleep(0.002)
        print("sent", flush=True)


if __name__ == "__main__":
    {"rtsp": serve_rtsp, "http": serve_http, "gige": serve_gige}[sys.argv[1]](*sys.argv[2:])
