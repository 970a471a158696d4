"""PyTorch on the GPU: compiled, in batches, with each upload overlapping the last batch's JSON."""

import time
from typing import Any, Callable, Iterator

import numpy as np

from rig import Unavailable

from . import BLOCK, HEIGHT, THRESHOLD, WIDTH, reply

BATCH = 32


def load_torch() -> Any:
    try:
        import torch
    except ImportError as error:
        raise Unavailable("PyTorch is not installed") from error
    if not torch.cuda.is_available():
        raise Unavailable("PyTorch finds no GPU")
    return torch


def compile_statistics(torch: Any) -> Callable[[Any], Any]:
    def statistics(frames: Any) -> Any:
        padded = torch.nn.functional.pad(frames, (0, -WIDTH % BLOCK, 0, -HEIGHT % BLOCK))
        blocks = padded.reshape(BATCH, -(-HEIGHT // BLOCK), BLOCK, -(-WIDTH // BLOCK), BLOCK)
        return ((frames > THRESHOLD).sum((1, 2), dtype=torch.int32), blocks.sum((2, 4), dtype=torch.int32),
                frames.sum(2, dtype=torch.int32).double() / WIDTH)

    compiled: Callable[[Any], Any] = torch.compile(statistics)
    return compiled


def replies(torch: Any, batches: Any) -> Iterator[str]:
    """Goes round the pinned batches without end."""
    statistics = compile_statistics(torch)
    shapes = statistics(batches[0].cuda())
    results = [[torch.empty(part.shape, dtype=part.dtype, pin_memory=True) for part in shapes]
               for _ in range(2)]
    ready = [torch.cuda.Event(), torch.cuda.Event()]

    def launch(index: int) -> None:
        frames = batches[index % len(batches)].cuda(non_blocking=True)
        for host, device in zip(results[index % 2], statistics(frames)):
            host.copy_(device, non_blocking=True)
        ready[index % 2].record()

    launch(0)
    index = 0
    while True:
        launch(index + 1)
        ready[index % 2].synchronize()
        counts, blocks, rows = (part.numpy() for part in results[index % 2])
        for i in range(BATCH):
            yield reply(index * BATCH + i, time.time(), int(counts[i]), blocks[i], rows[i])
        index += 1


def frames_per_second(seconds: float = 2.0, working_set: int = 1 << 29) -> float:
    """The three default statistics of 720×540 `gray8`, from pinned memory to JSON. May raise Unavailable."""
    torch = load_torch()
    frame = np.random.default_rng(1).integers(0, 256, (HEIGHT, WIDTH), np.uint8)
    batches = torch.empty((working_set // (BATCH * frame.size), BATCH, HEIGHT, WIDTH), dtype=torch.uint8,
                          pin_memory=True)
    batches.numpy()[:] = frame
    lines = replies(torch, batches)
    for _ in range(4 * BATCH):  # compiles and warms up
        if f'"count":{np.count_nonzero(frame > THRESHOLD)},' not in next(lines):
            raise RuntimeError("PyTorch's count is wrong")
    done, start = 0, time.monotonic()
    while time.monotonic() - start < seconds:
        next(lines)
        done += 1
    return done / (time.monotonic() - start)
