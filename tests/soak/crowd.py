"""Many slow cameras at once, played and checked by `framestat bench`."""

import json
import subprocess
import time

from harness import FRAMESTAT, Daemon

MIB = 1 << 20
RATE = 10
MEMORY_BYTES = 2048 * MIB


def run_crowd(options):
    """Whether every frame was answered, at the cameras' rate and within the memory limit."""
    limits = {"connections": max(1024, options.crowd + 1), "memory_bytes": MEMORY_BYTES}
    with Daemon(options.backend, config={"limits": limits}) as daemon:
        command = [FRAMESTAT, "bench", "--json", "--socket", daemon.path, "--pid", daemon.pid, "--rate", RATE,
                   "--connections", options.crowd, "--duration", options.seconds, "--depth", 4,
                   "--transport", options.transport]
        observer, charged, resident = daemon.connect(), 0, 0
        with subprocess.Popen(map(str, command), stdout=subprocess.PIPE) as bench:
            while bench.poll() is None:
                charged = max(charged, observer.command("status")["memory_bytes"])
                resident = max(resident, daemon.resident_bytes())
                time.sleep(0.5)
            if bench.returncode != 0:
                return False
            report = json.load(bench.stdout)
        status = observer.command("status")

    latency = [f"{key} {report['latency_us'][key] / 1000:.2f}" for key in ("p50", "p99", "max")]
    print(f"{'run':<20}{options.crowd} connections by {options.transport} for {options.seconds:.0f} s "
          f"on {status['backend']}")
    print(f"{'frames':<20}{report['frames']} answered, {report['frames_per_second']:.0f} of "
          f"{RATE * options.crowd} a second, {status['errors']} errors, {status['dropped']} dropped")
    print(f"{'latency, ms':<20}{', '.join(latency)}")
    print(f"{'peak MiB':<20}{charged // MIB} charged of {MEMORY_BYTES // MIB}, {resident // MIB} resident")
    kept_up = report["frames_per_second"] >= 0.98 * RATE * options.crowd
    return kept_up and not status["errors"] and not status["dropped"] and charged <= MEMORY_BYTES
