"""However the bytes are split between writes, the replies are the same."""

import numpy as np
import pytest

from containers import jpeg, netpbm, part, pfm, random_samples, y4m_frame
from frames import json_line, random_frame
from splits import send_in_pieces

SAMPLES = random_samples(0, (3, 5))
RAW = random_frame(0, 5, 3, "Mono12p", padding=2)
# Each with the number of replies that it gets.
MESSAGES = [
    (RAW.message(id="é"), 1),
    (RAW.message(frames=3) + RAW.data * 2, 3),
    (netpbm(SAMPLES, line_end="\r\n").data, 1),
    (netpbm(SAMPLES, plain=True).data, 1),
    (pfm(SAMPLES.astype(np.float32), 1).data, 1),
    (b"YUV4MPEG2 W5 H3\n" + y4m_frame(0, "420", 5, 3).data * 2, 2),
    (b"\xef\xbb\xbf" + json_line({"op": "set", "block": 2, "stats": ["block_sums", "max"]}), 1),
    (json_line({"op": "set", "blocks": 2}), 1),
    (json_line({**RAW.header, "buffer": 5}), 1),
    (b" \r\n", 0),
]
ENDINGS = [(b"", 0), (b'{"op":"set"}', 1), (RAW.message()[:-1], 1), (b"P2 1 1 9 5", 1),
           (b"\0\0\0\x18ftypmp42", 1), (b'{"width":1,}\n', 1)]


def assert_splits_agree(daemon, rng, messages):
    data = b"".join(message for message, _ in messages)
    whole = send_in_pieces(daemon, data, [])
    assert len(whole) == sum(replies for _, replies in messages)
    for count in (3, 40, min(len(data) - 1, 400)):
        cuts = sorted(rng.choice(range(1, len(data)), count, replace=False))
        assert send_in_pieces(daemon, data, cuts) == whole, cuts


@pytest.mark.parametrize("seed", range(len(ENDINGS)))
def test_messages_and_containers(daemon, seed):
    rng = np.random.default_rng(seed)
    assert_splits_agree(daemon, rng, [*(MESSAGES[i] for i in rng.permutation(len(MESSAGES))), ENDINGS[seed]])


@pytest.mark.parametrize("seed", range(3))
def test_jpeg_and_mjpeg(daemon, seed):
    rng = np.random.default_rng(seed)
    data = jpeg(seed, "-optimize", "-grayscale", "-restart", "1B", width=16, height=8).data
    bare = [(data + bytes(5), 1), MESSAGES[0], (data[:-9] + data, 2), MESSAGES[6]]
    assert_splits_agree(daemon, rng, [*bare, (data + b"\xff", 1), (part(data) * 2, 2), (part(data)[:-9], 1)])
