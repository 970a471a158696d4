"""A program that serves an MP4 file of H.264 over RTSP on loopback, and prints its URL.

With `stall`, the session stays alive after the last frame, as a camera's does when its encoder hangs."""

import sys

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402


def hold_back_the_end(factory, media):
    def probe(pad, info):
        ending = info.get_event().type == Gst.EventType.EOS
        return Gst.PadProbeReturn.DROP if ending else Gst.PadProbeReturn.OK

    pad = media.get_element().get_by_name("pay0").get_static_pad("src")
    pad.add_probe(Gst.PadProbeType.EVENT_DOWNSTREAM, probe)


def serve(path, ending):
    Gst.init(None)
    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(f'( filesrc location="{path}" ! qtdemux ! rtph264pay name=pay0 pt=96 )')
    if ending == "stall":
        factory.connect("media-configure", hold_back_the_end)
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
    server.get_mount_points().add_factory("/stream", factory)
    server.attach(None)
    print(f"rtsp://127.0.0.1:{server.get_bound_port()}/stream", flush=True)
    GLib.MainLoop().run()


if __name__ == "__main__":
    serve(*sys.argv[1:])
