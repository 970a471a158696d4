"""A real MQTT broker on loopback, and its own clients."""

import contextlib
import select
import socket

from commands import running
from harness import TIMEOUT, Closing, need_program, run, wait_until


class Broker(Closing):
    """Mosquitto, which keeps its retained messages over a restart. `port` has the `settings`, and `open_port`
    lets the test's own clients in."""

    def __init__(self, folder, *settings):
        self.program = need_program("/usr/sbin/mosquitto")
        self.config, self.log = folder / "mosquitto.conf", folder / "mosquitto.log"
        with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
            self.port, self.open_port = one.getsockname()[1], other.getsockname()[1]
        self.config.write_text("\n".join([
            "user root", "per_listener_settings true", "persistence true", f"persistence_location {folder}/",
            f"listener {self.open_port} 127.0.0.1", "allow_anonymous true",
            f"listener {self.port} 127.0.0.1", *(settings or ["allow_anonymous true"]), ""]))
        self.stack = contextlib.ExitStack()
        self.start()

    def start(self):
        with self.log.open("wb") as log:
            self.process = self.stack.enter_context(running(self.program, "-c", self.config, stderr=log))
        wait_until(lambda: " running" in self.log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()

    def stop(self):
        self.process.terminate()
        self.process.wait(TIMEOUT)

    def close(self):
        self.stack.close()

    def client(self, name):
        return [need_program(name), "-h", "127.0.0.1", "-p", self.open_port]

    def retain(self, topic, payload):
        run([*self.client("mosquitto_pub"), "-q", 1, "-r", "-t", topic, "-m", payload], check=True)

    def subscribe(self):
        """What is retained now, as a dict, and an iterator of the later messages' topics and payloads."""
        self.retain("mark", "x")
        process = self.stack.enter_context(running(*self.client("mosquitto_sub"), "-F", "%x %t", "-t", "#"))

        def messages():
            while True:
                payload, topic = next_line(process.stdout).rstrip("\n").split(" ", 1)
                yield topic, bytes.fromhex(payload).decode()
        retained, later = {}, messages()
        for topic, payload in later:
            if (topic, payload) == ("mark", "x"):
                self.retain("mark", "")
            elif topic == "mark":
                return retained, later
            else:
                retained[topic] = payload


def next_line(pipe):
    assert select.select([pipe], [], [], TIMEOUT)[0], f"no line for {TIMEOUT} s"
    line = pipe.readline().decode()
    assert line, "the process has ended"
    return line
