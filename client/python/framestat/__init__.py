"""Measures NumPy images with framestatd.

    with framestat.Client(stats=["mean", "block_sums"]) as client:
        for result in client.map(frames):
            print(result["mean"], result["block_sums"].max())
"""

from ._chunks import Chunk
from ._client import Client, status
from ._errors import FramestatError
from ._replies import Reply
from ._rings import rings
from ._watcher import Watcher, watch

__all__ = ["Chunk", "Client", "FramestatError", "Reply", "Watcher", "rings", "status", "watch"]
