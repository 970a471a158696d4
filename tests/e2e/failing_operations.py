"""The scenario of test_failing_calls.py for checks, alarms, `health` and tuning."""

import json

from alarms import HIGH, LOW, too_low
from failing_calls import expect_internal, succeeds

OWN = {"op": "set", "stream": "camera", "stats": ["mean"], "checks": [too_low("own")], "health": True}
TUNED = {"stats": ["max"], "checks": [too_low("tuned")]}


def judged_rightly(daemon, client, frame, alarms, **fields):
    reply = succeeds(daemon, client, frame.message())
    if reply:
        assert (reply["failed"], reply["alarms"], "health" in reply) == (alarms, alarms, True), reply
        assert {key: reply.get(key) for key in fields} == fields, reply
    return reply


def operate(daemon):
    """Goes on until something fails. Returns the revisions that the stream may have by then."""
    watcher, client = daemon.connect(), daemon.connect()
    watching = succeeds(daemon, watcher, {"op": "watch", "types": ["frame", "alarm"], "fields": ["pass"]})
    if not succeeds(daemon, client, OWN) or not judged_rightly(daemon, client, LOW, ["own"], revision=None):
        return [0]
    if watching and (line := next(watcher.lines(), None)):
        if line["type"] == "error":
            expect_internal(daemon, line)
        else:
            assert line["type"] == "gap" or (line["name"], line["active"]) == ("own", True), line
    if not succeeds(daemon, client, {"op": "tune", "stream": "camera", "settings": TUNED}):
        # If the connection has ended, it may be only the answer that was lost.
        return [0] if succeeds(daemon, client, {"op": "set"}) else [0, 1]
    if (judged_rightly(daemon, client, LOW, ["tuned"], revision=1, max=10) and
            judged_rightly(daemon, client, HIGH, [], revision=1, max=200) and
            (status := succeeds(daemon, client, {"op": "status", "stream": "c*", "settings": True}))):
        assert status["streams"]["camera"]["settings"]["checks"] == TUNED["checks"], status
        succeeds(daemon, client, {"op": "learn", "stream": "camera"})
    return [1]


def operations(daemon):
    possible = operate(daemon)
    daemon.stop_failing()
    daemon.assert_idle()
    client = daemon.connect()
    revision = client.command("tune", stream="camera")["revision"]
    stored = [json.loads(file.read_text())["settings"] for file in daemon.state.glob("*.json")]
    client.ask({"op": "forget", "stream": "camera"})
    assert revision in possible and stored == [TUNED] * revision, (revision, possible, stored)
    assert not list(daemon.state.iterdir())
