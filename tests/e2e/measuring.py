"""Sends frames with settings and references, and holds the replies to the oracle's."""

import numpy as np

import frames
import oracle
from expect import assert_matches

ALL = oracle.STATISTICS
MEDIAN, HALF, LEVEL = {"name": "median3"}, {"name": "subsample"}, {"name": "subtract_row_mean"}
CORRECT = {"name": "correct", "dark": "dark", "flat": "flat"}


def upload(client, references):
    """Makes each array, by its name, a reference of this connection."""
    for name, values in references.items():
        client.command("record", name=name, measure=False)
        assert_matches(client.ask(frames.raw_frame(np.float32(values))), {"type": "frame"})


def check(daemon, sent, references=None, **settings):
    """Takes Frames or arrays, and returns their replies."""
    __tracebackhide__ = True
    sent = [frames.raw_frame(frame) if isinstance(frame, np.ndarray) else frame for frame in sent]
    judge = oracle.Oracle(references, **settings)
    with daemon.connect() as client:
        upload(client, references or {})
        client.set(**settings)
        for frame in sent:
            client.send(frame)
        replies = client.finish()
    assert_matches(replies, [judge.measure(frame) for frame in sent], (sent[0].header, settings))
    return replies


def check_changes(client, steps, references=None):
    """Each step is a change of settings and a frame, all on one connection. Returns the replies."""
    judge, replies = oracle.Oracle(references), []
    upload(client, references or {})
    for settings, frame in steps:
        client.set(**settings)
        judge.set(**settings)
        replies.append(client.ask(frame))
        assert_matches(replies[-1], judge.measure(frame), (settings, frame.header))
    return replies


def region(name, x, y, width, height, **more):
    return {"name": name, "x": x, "y": y, "width": width, "height": height, **more}
