"""framestat top, in a real terminal under tmux."""

import re

import numpy as np
import pytest

from commands import framestat
from frames import random_frame, raw_frame
from harness import FRAMESTAT, need_program, run, wait_until
from observed import BROKEN, PICTURE, laser, pixel, plant

RAMP = raw_frame(np.repeat(np.arange(0, 256, 4, dtype=np.uint8), 64).reshape(64, 64))


class Terminal:
    def __init__(self, folder):
        self.command = [need_program("tmux"), "-u", "-f", "/dev/null", "-S", folder / "tmux"]

    def tmux(self, *words):
        return run([*self.command, *words], encoding="utf-8").stdout

    def start(self, daemon, kind="tmux-256color"):
        self.tmux("new-session", "-d", "-x", 100, "-y", 30,
                  "sh", "-c", '"$@"; echo "status $?"; read -r _', "sh",
                  "env", f"TERM={kind}", "LINES=24", "COLUMNS=80",  # stale, as some shells leave them
                  FRAMESTAT, "top", "--socket", daemon.path, "--interval", "0.1")

    def wait_for(self, pattern, *senders):
        """The screen once it matches. Each sender is a client and the frame that it repeats meanwhile."""
        def look():
            for client, frame in senders:
                client.ask(frame)
            screen = self.tmux("capture-pane", "-p")
            return re.search(pattern, screen) and screen
        return wait_until(look, f"{pattern!r} on the screen")


@pytest.fixture
def terminal(tmp_path_factory):
    terminal = Terminal(tmp_path_factory.mktemp("top"))
    yield terminal
    terminal.tmux("kill-server")


def sender(daemon, frame, **settings):
    client = daemon.connect()
    client.set(**settings)
    return client, frame


def test_it_draws_the_chosen_stream_and_obeys_keys(terminal, start_daemon):
    daemon = start_daemon()
    terminal.start(daemon)
    terminal.wait_for("No frames have come yet")
    senders = [sender(daemon, RAMP, stream="a[1]*\x1b",
                      stats=["block_sums", "row_means", "histogram", "mean"]),
               sender(daemon, random_frame(1, format="rgb24"), stream="b", channels="each",
                      stats=["max"])]
    row = r"a\[1\]\*\? +live +[\d.]+ +\d+ +0 +0 +0 +0 +[\d.]+ [um]?s"
    screen = terminal.wait_for(f"(?s){row}.*64x64  mean 126  latency [0-9].*quit", *senders)
    assert re.search("Block sums  7680 to 56832 +Row means  0 to 252 +Histogram, bins  0 to 255", screen)
    profile = [len(match) for match in re.findall("▀  ([▏▎▍▌▋▊▉█]+)", screen)]
    assert len(profile) > 10 and profile == sorted(profile) and profile[0] < profile[-1]

    terminal.tmux("send-keys", "Down", "c")
    terminal.wait_for(r"(?s)b, channel g  40x24  max.*Block sums: not in", *senders)
    terminal.tmux("send-keys", "Up")
    for width, height in (5, 2), (30, 10), (200, 60):
        terminal.tmux("resize-window", "-x", width, "-y", height)
        terminal.wait_for("(?m)^1 of")
    terminal.tmux("send-keys", "q")
    terminal.wait_for("status 0")


def test_it_shows_missed_frames_references_and_every_figure(terminal, start_daemon):
    daemon = start_daemon()
    client, samples, _ = laser(daemon, "block_sums", "row_means", "sum", "mean", "stddev", "max")
    frame = raw_frame(samples, "gray16s")
    terminal.start(daemon)
    screen = terminal.wait_for(r"(?s)minor.*Row means  -1000 to -\d+.*quit", (client, frame))
    assert re.search(r"references dark\n.*MISSED.*\nlaser +live +\S+ +\d+ +0 +0 +7 ", screen), screen
    assert all(words in screen for words in ("min -1000", "peak -100", "spots 1", "beam_x 40", "net "))


def listed(screen):
    return re.findall(r"^(\S+) .*\b(?:live|silent|ended|waiting) ", screen, re.M)


def test_trouble_comes_first_and_keys_search_sort_and_page(terminal, start_daemon):
    daemon = start_daemon()
    plant(daemon)
    for number in range(208):
        sender(daemon, None, stream=f"spare-{number}")
    terminal.start(daemon)
    screen = terminal.wait_for("1 of 213 by trouble")
    assert listed(screen)[:2] == ["yard", "door"] and len(listed(screen)) == 12
    assert re.search(r"streams 213  with alarms 1 .*\n.*ALARMS.*\nyard +low ", screen)
    assert "ALARM low" in screen

    def press(keys, pattern):
        terminal.tmux("send-keys", *keys.split())
        return listed(terminal.wait_for(pattern))
    assert press("s s s s s s", "by failed")[:2] == ["line", "yard"]
    assert press("s s", "by name")[:6] == ["door", "fine-9", "fine-10", "line", "spare-0", "spare-1"]
    assert press("NPage", "13 of 213") == [f"spare-{number}" for number in range(8, 20)]
    assert press("End Tab", "213 of 213.*Tab: frame") == [*(f"spare-{n}" for n in range(185, 208)), "yard"]
    assert press("r", "1 of 213 by name, reversed")[:2] == ["yard", "spare-207"]
    assert press("/ FINq ü BSpace BSpace Enter", '1 of 2 with "FIN"') == ["fine-10", "fine-9"]
    press("Escape", "of 213")
    assert press("/ low", "1 found") == ["yard"]
    assert press("x", "No stream matches") == []


def test_the_choice_follows_its_stream_and_shows_regions_and_verdicts(terminal, start_daemon):
    daemon = start_daemon()
    regions = [pixel(f"r\x1b{x}", x) for x in range(30)]
    client, _ = sender(daemon, PICTURE, stream="line", stats=["max"], regions=regions,
                       checks=[{"name": "cap", "figure": ["regions", "r\x1b1", "max"], "min": 5}])
    terminal.start(daemon)
    terminal.wait_for(r"PASS\nRegions 1 to \d+ of 30.*\nregion r\?0 +max 2\nregion r\?1 +max 5\n",
                      (client, PICTURE))
    terminal.tmux("send-keys", "Down", "Right", "Right")
    terminal.wait_for(r"FAIL cap\n.* to 30 of 30(?s:.*)r\?29 +outside the frame",
                      (client, b"P5 2 1 255\n\x02\x04"))
    daemon.exchange(PICTURE, stream="gone")
    terminal.wait_for(r"(?s)\ngone .*\nline .*\nline  2x1.*ERROR .*2 of 2", (client, BROKEN))


def test_it_outlasts_a_restart_on_a_plain_terminal(terminal, start_daemon):
    first = start_daemon()
    terminal.start(first, "screen")
    terminal.wait_for("(?s)Histogram of block sums.*░.*▓", sender(first, RAMP, stream="before"))
    first.stop()
    terminal.wait_for("Reconnecting")
    terminal.wait_for("after  64x64", sender(start_daemon(path=first.path), RAMP, stream="after"))


def test_it_needs_a_terminal(daemon):
    assert b"needs a terminal" in framestat(daemon.path, "top", status=2).stderr
