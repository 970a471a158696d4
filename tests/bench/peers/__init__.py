"""The same work done with other libraries, as their users would write it well."""

import json
from typing import Any

WIDTH, HEIGHT, BLOCK, THRESHOLD = 720, 540, 16, 127


def reply(seq: int, now: float, count: int, block_sums: Any, row_means: Any) -> str:
    """The daemon's default reply, from NumPy arrays."""
    return json.dumps(
        {"type": "frame", "stream": "1", "seq": seq, "time": now, "width": WIDTH, "height": HEIGHT,
         "count": count, "block_sums": block_sums.tolist(), "row_means": row_means.round(4).tolist()},
        separators=(",", ":"))
