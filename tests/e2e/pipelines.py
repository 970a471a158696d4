"""GStreamer pipelines with the element, in this process."""

import ctypes
import functools
import json
import os
from pathlib import Path

import pytest

from harness import BUILD, TIMEOUT, Closing, parse_line, sanitizer, wait_until

PLUGIN = BUILD / "gstreamer/libgstframestat.so"


@functools.cache
def load():
    """The modules Gst and GstVideo; skips the test without them or the element."""
    if not PLUGIN.exists():
        pytest.skip("this build has no GStreamer element")
    if sanitizer():
        pytest.skip("Python can't load a plug-in with a sanitizer; tests/gstreamer/test_element.c covers it")
    gi = pytest.importorskip("gi")
    try:
        gi.require_versions({"Gst": "1.0", "GstVideo": "1.0"})
    except ValueError:
        pytest.skip("gir1.2-gst-plugins-base-1.0 is not installed")
    from gi.repository import Gst, GstVideo
    Gst.init(None)
    Gst.Plugin.load_file(str(PLUGIN))
    return Gst, GstVideo


def need_elements(description):
    Gst, _ = load()
    for name in (part.split()[0] for part in description.split("!")):
        if "/" not in name and not Gst.ElementFactory.find(name):
            pytest.skip(f"the GStreamer element {name} is not installed")


def launch_environment(daemon, folder):
    """For gst-launch-1.0, whose list of plug-ins is kept out of the user's."""
    return os.environ | {"FRAMESTAT_SOCKET": str(daemon.path), "GST_PLUGIN_PATH": str(PLUGIN.parent),
                         "GST_REGISTRY": str(folder / "registry")}


def is_shared(buffer):
    """Whether a buffer's bytes lie in one of the element's memfds."""
    library, info = ctypes.CDLL("libgstreamer-1.0.so.0"), (ctypes.c_size_t * 16)()
    memory = ctypes.c_void_p(hash(buffer.peek_memory(0)))
    assert library.gst_memory_map(memory, info, 1)
    address = info[2]  # GstMapInfo.data
    library.gst_memory_unmap(memory, info)
    ranges = [line.split()[0].split("-") for line in Path("/proc/self/maps").read_text().splitlines()
              if "framestat-slots" in line]
    return any(int(start, 16) <= address < int(end, 16) for start, end in ranges)


class Pipeline(Closing):
    """`self[name]` is an element; the one under test is `meter`. Keywords are its properties."""

    def __init__(self, description, socket=None, **properties):
        need_elements(description)
        self.Gst, _ = load()
        self.bin = self.Gst.parse_launch(description.replace("framestat", "framestat name=meter"))
        self.results, self.alarms, self.warnings, self.infos, self.errors = [], [], [], [], []
        self.ended = False
        if socket:
            self.set(socket=str(socket), **properties)

    def __getitem__(self, name):
        return self.bin.get_by_name(name)

    def set(self, **properties):
        for name, value in properties.items():
            self["meter"].set_property(name, json.dumps(value) if isinstance(value, dict) else value)

    def counts(self):
        return tuple(self["meter"].get_property(name) for name in ("measured", "failed", "missed"))

    def go(self, state="PLAYING"):
        assert self.bin.set_state(getattr(self.Gst.State, state)) != self.Gst.StateChangeReturn.FAILURE
        return self

    def settle(self):
        assert self.bin.get_state(TIMEOUT * self.Gst.SECOND)[0] == self.Gst.StateChangeReturn.SUCCESS

    def spy(self, look):
        """Returns a list that gets look(buffer) for each buffer that reaches the element."""
        seen = []

        def probe(_, info):
            seen.append(look(info.get_buffer()))
            return self.Gst.PadProbeReturn.OK
        self["meter"].get_static_pad("sink").add_probe(self.Gst.PadProbeType.BUFFER, probe)
        return seen

    def push(self, data, caps=None):
        """Into the appsrc named `source`."""
        if caps:
            self["source"].set_property("caps", self.Gst.Caps.from_string(caps))
        buffer = self.Gst.Buffer.new_wrapped(bytes(data))
        assert self["source"].emit("push-buffer", buffer) == self.Gst.FlowReturn.OK

    def read_bus(self):
        kinds = self.Gst.MessageType
        while message := self.bin.get_bus().pop():
            fields = message.get_structure()
            if message.type == kinds.ELEMENT and fields.has_name("framestat"):
                line = parse_line(fields.get_value("json").encode())
                self.results.append(line | {"timestamp": fields.get_value("timestamp")})
            elif message.type == kinds.ELEMENT and fields.has_name("framestat-alarm"):
                self.alarms.append(tuple(map(fields.get_value, ("name", "active", "number", "timestamp"))))
            elif message.type == kinds.WARNING:
                self.warnings.append(message.parse_warning()[0].message)
            elif message.type == kinds.INFO:
                self.infos.append(message.parse_info()[0].message)
            elif message.type == kinds.ERROR:
                self.errors.append(message.parse_error()[0].message)
            self.ended |= message.type == kinds.EOS

    def until(self, condition):
        wait_until(lambda: self.read_bus() or self.errors or condition(), "the pipeline")
        assert not self.errors, self.errors

    def finish(self):
        """Plays to the end, and returns the results."""
        self.go()
        if self["source"]:
            self["source"].emit("end-of-stream")
        self.until(lambda: self.ended)
        return self.results

    def failure(self):
        self.bin.set_state(self.Gst.State.PLAYING)
        return wait_until(lambda: self.read_bus() or self.errors, "an error")[0]

    def close(self):
        self.go("NULL")
