"""A daemon whose engine fails or waits on marked frames; faulty_backend.c is the other half."""

import frames
from harness import BUILD, Daemon


def marked(fault, seed=0):
    samples = frames.random_frame(seed, 100, 77).picture.planes["y"]
    samples[0, 0] = fault
    return frames.raw_frame(samples)


def troubled(call, fault):
    """Samples whose size makes that call of the engine misbehave; "add" is a batch that records them."""
    calls = ["start_recording", "add", "finish_recording", "drop_recording", "hold", "release"]
    width = 10 * (1 + calls.index(call)) + 1 + ["no memory", "broken", "held"].index(fault)
    return frames.random_frame(0, width, 78).picture.planes["y"]


NO_FAULT = 0
NO_MEMORY, BROKEN, HELD = (marked(fault) for fault in (1, 2, 3))
HOLDING = "injected: holding a batch"


class FaultyDaemon(Daemon):
    """`fault` lasts from the start: "unpinned", "decoding" (stand_in_decoder.h), or every batch is
    "broken" or "held"."""

    def __init__(self, backend, gate, *flags, fault="", env=None, **options):
        self.gate = gate
        gate.touch()
        env = {"FRAMESTAT_FAULT": fault, "FRAMESTAT_GATE": str(gate), **(env or {})}
        super().__init__(backend, "--threads", 3, "--cuda-streams", 3, *flags, env=env,
                         program=BUILD / "tests/e2e/framestatd-faulty", **options)

    def hold(self, client, message=HELD):
        """Sends a frame that occupies one of the three lanes until `release`."""
        held = self.log.count(HOLDING)
        client.send(message)
        self.wait_for_log(HOLDING, held + 1)

    def release(self):
        self.gate.unlink(missing_ok=True)

    def close(self):
        self.release()
        super().close()
