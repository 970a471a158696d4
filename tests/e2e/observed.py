"""Streams for the tests of `status`, `top` and the metrics to look at."""

from commands import signed_beam
from frames import raw_frame

PICTURE = b"P5 2 1 255\n\x02\x05"
BROKEN = b'{"format":"jpeg","size":4}\n\xff\xd8\xff\xd9'


def pixel(name, x):
    """A region of one pixel in the top row."""
    return {"name": name, "x": x, "y": 0, "width": 1, "height": 1}


def laser(daemon, *more_stats):
    """A stream that misses 7 frames, and whose 2 others become the reference "dark". Returns its client, its
    samples and its last reply."""
    client, samples = daemon.connect(), signed_beam()
    client.command("record", name="dark", shared=True, frames=2)
    client.set(stream="laser", stats=["min", "peak", "net", "spots", "beam", *more_stats], threshold=-500)
    replies = [client.ask(raw_frame(samples, "gray16s").message(number=number)) for number in (3, 11)]
    return client, samples, replies[-1]


def plant(daemon):
    """Two sound cameras; "line", with 2 failed frames; "door", which has ended; "yard", with an alarm."""
    low = {"name": "low", "figure": "mean", "min": 10}
    for name, checks in ("fine-10", []), ("line", [low]), ("yard", [low | {"for": 0}]), ("fine-9", []):
        client = daemon.connect()
        client.set(stream=name, stats=["mean"], checks=checks)
        for _ in range(1 + (name == "line")):
            client.ask(PICTURE)
    daemon.exchange(PICTURE, stream="door")
