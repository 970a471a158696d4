"""Many slow cameras at once, played and checked by the program in crowd.c."""

import json
import resource
import subprocess
import time

from harness import BUILD, TIMEOUT, Daemon
from neighbours import PROCESSORS

MIB = 1 << 20
MEMORY_BYTES = 2048 * MIB
LIMIT_MS = 20
LAG_MS = 5  # more than this is a real part of the limit
SPARE_DESCRIPTORS = 512
THREADS = max(1, PROCESSORS * 7 // 16)


def allow_descriptors(count):
    """For the generator and the daemon, which inherit the limit."""
    most = max(count, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    try:
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    except ValueError:
        raise SystemExit(f"This crowd needs {count} descriptors, which is over `ulimit -Hn`.") from None


def times(figures):
    return ", ".join(f"{key} {value:.2f}" for key, value in figures.items()) if figures else "none timed"


def run_crowd(options):
    """Whether every frame was answered rightly, in time and within the memory limit."""
    allow_descriptors(options.crowd + SPARE_DESCRIPTORS)
    limits = {"connections": max(1024, options.crowd + 1), "memory_bytes": MEMORY_BYTES}
    with Daemon(options.backend, config={"limits": limits}) as daemon:
        command = [BUILD / "tests/soak/crowd", daemon.path, options.transport, options.crowd, options.rate,
                   options.seconds, THREADS]
        observer, charged, resident, cores = daemon.connect(), 0, 0, [0]
        status, deadline = observer.command("status"), time.monotonic() + options.seconds + TIMEOUT
        print(f"{'run':<20}{options.crowd} connections by {options.transport}, "
              f"{options.rate:g} frames/s each, for {options.seconds:.0f} s on {status['backend']}")
        with subprocess.Popen(map(str, command), stdout=subprocess.PIPE) as generator:
            try:
                while generator.poll() is None:
                    assert time.monotonic() < deadline, f"connecting the crowd took about {TIMEOUT} s or more"
                    charged = max(charged, observer.command("status")["memory_bytes"])
                    resident = max(resident, daemon.resident_bytes())
                    cores.append(daemon.cpu_seconds_during(0.5) / 0.5)
            finally:
                generator.kill()
            if generator.returncode != 0:
                print(daemon.log[-2000:])
                return False
            report = json.load(generator.stdout)

        latency, lag = report["latency_ms"], report["lag_ms"]
        answered = report["answered"] == report["due"] and not report["wrong"]
        in_time = latency and latency["p99"] <= LIMIT_MS
        print(f"{'frames':<20}{report['answered']} of {report['due']} answered, "
              f"{report['wrong']} wrong or refused: {'met' if answered else 'MISSED'}")
        print(f"{'latency, ms':<20}{times(latency)}; p99 within {LIMIT_MS}: {'met' if in_time else 'MISSED'}")
        print(f"{'generator lag, ms':<20}{times(lag)}: " + (
            "on schedule" if lag and lag["p99"] <= LAG_MS else "FELL BEHIND, and the latency includes that"))
        print(f"{'cores':<20}generator {report['cores']:.1f} of {THREADS}, daemon up to {max(cores):.1f}")
        print(f"{'peak MiB':<20}{charged // MIB} charged of {MEMORY_BYTES // MIB}, "
              f"{resident // MIB} resident")
    return answered and in_time and charged <= MEMORY_BYTES
