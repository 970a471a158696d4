"""Frames that wait in numbers take other ways than lone ones: in groups on the CPU, and on a GPU with their
long lines left to workers."""

import numpy as np
import pytest

import frames
import oracle
import scenes
from expect import assert_matches
from harness import SharedBuffer
from measuring import ALL, CORRECT, upload
from recordings import KEEPS, assert_same, fetch, kept

COUNT = 11  # leaves a group short
WIDTH, HEIGHT = 301, 170  # three bands of a recording and a bit
UNGROUPED = "percentiles", "image", "spots", "beam", "label_sums", "label_means"
GROUPED = [name for name in ALL if name not in UNGROUPED]


def attach_run(client, closing, number, sent):
    """The message that sends all the frames at once."""
    buffer = closing(SharedBuffer(len(sent) * len(sent[0].data)))
    buffer.write(0, b"".join(frame.data for frame in sent))
    client.attach(number, buffer)
    return {**sent[0].header, "buffer": number, "frames": len(sent)}


def test_corrected_frames_keep_their_own_figures(start_daemon, closing):
    daemon = start_daemon("--threads", 1)
    sent = [frames.random_frame(seed, WIDTH, HEIGHT, "gray16") for seed in range(COUNT)]
    references = scenes.random_references(np.random.default_rng(0), sent[0].picture)
    for more in {}, {"stats": GROUPED}, {"mask": "mask", "valid": [100, 60000]}, {"stats": ["percentiles"]}:
        client, settings = daemon.connect(), {"filters": [CORRECT], **more}
        upload(client, references)
        client.set(**settings)
        client.send(attach_run(client, closing, 0, sent))
        judge = oracle.Oracle(references, **settings)
        assert_matches(client.replies(COUNT), [judge.measure(frame) for frame in sent], settings)


def test_a_recording_takes_each_frame_once(start_daemon, closing):
    client = start_daemon("--threads", 1).connect()
    for number, format in enumerate(["gray16", "Mono12p", "gray32f"]):
        sent = [frames.random_frame(seed, WIDTH + 1, HEIGHT, format) for seed in range(COUNT)]
        run = attach_run(client, closing, number, sent)
        for keep in KEEPS:
            client.command("record", name="r", frames=COUNT, keep=keep, measure=False)
            client.send(run)
            assert [reply["type"] for reply in client.replies(COUNT)] == ["frame"] * COUNT
            assert_same(fetch(client, "r"), kept(keep, [frame.picture.planes["y"] for frame in sent]))


@pytest.mark.parametrize("format", ["gray8", "gray32f"])
@pytest.mark.parametrize("stats", [["block_sums"], ["block_sums", "motion"]], ids="+".join)
def test_long_lines_are_whole_and_in_order(client, closing, format, stats):
    sent = [frames.random_frame(seed, WIDTH, HEIGHT, format) for seed in range(4)]
    run, judge = attach_run(client, closing, 0, sent), oracle.Oracle(block=1, stats=stats)
    client.set(block=1, stats=stats)
    for _ in range(3):  # on a GPU, the first totals come down before their memory is pinned
        client.send(run)
        assert_matches(client.replies(len(sent)), [judge.measure(frame) for frame in sent])
