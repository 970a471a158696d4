"""Sends bytes so that the daemon reads them in given pieces."""

import contextlib
import fcntl
import os
import termios
import time


def send_in_pieces(daemon, data, cuts):
    with daemon.connect() as client:
        client.set(stream="split")
        for start, end in zip([0, *cuts], [*cuts, len(data)]):
            client.send(data[start:end])
            let_the_daemon_read(client)
        return [{**reply, "time": None} for reply in client.finish()]


def let_the_daemon_read(client):
    """Waits a little for the socket to empty, so that the next write is not joined to the last."""
    deadline = time.monotonic() + 0.01
    os.sched_yield()
    with contextlib.suppress(OSError):  # some sandboxes lack this ioctl
        while any(fcntl.ioctl(client.socket, termios.TIOCOUTQ, bytes(4))) and time.monotonic() < deadline:
            time.sleep(0.0001)
