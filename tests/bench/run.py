"""Runs the benchmarks and prints a Markdown table for each group."""

import argparse
import json
import signal
import sys
import time
import traceback
from contextlib import ExitStack, suppress
from dataclasses import asdict
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator

import against
import daemon_rows
import element_rows
import gpu_rows
import isolation
import observers
import plot
import python_map
import result_rows
import triggered
import tuning
from rig import Daemon, Gpu, Unavailable, daemon
from rows import Row, number


class Run(ExitStack):
    """Starts the GPU's benchmark and the daemon when the first group needs them."""

    def __init__(self, build: Path, options: argparse.Namespace) -> None:
        super().__init__()
        self.build, self.options = build, options
        self.in_turns = bool(options.against)
        self.repeating = False  # after the first round, figures that don't drift are left out

    def reset(self) -> None:
        """After a failure, so that the next group starts its programs afresh."""
        with suppress(OSError):
            self.close()
        for name in ("gpu", "server"):
            vars(self).pop(name, None)

    @cached_property
    def gpu(self) -> Gpu:
        gpu = Gpu(self.build)
        self.callback(gpu.close)
        return gpu

    @cached_property
    def server(self) -> Daemon:
        """On the GPU if there is one."""
        return self.enter_context(daemon(self.build, "auto"))

    @property
    def gpu_server(self) -> Daemon:
        return self.gpu and self.server

    @property
    def gpu_if_any(self) -> Gpu | None:
        try:
            return None if self.options.cpu else self.gpu
        except Unavailable as reason:
            print(f"On the CPU, because {reason}", file=sys.stderr)
            return None

    @property
    def back_ends(self) -> list[str]:
        return ["cuda", "cpu"] if self.gpu_if_any else ["cpu"]


GROUPS: dict[str, Callable[[Run], Iterable[Row]]] = {
    "link": lambda run: daemon_rows.link(run.gpu_server, run.gpu, run.in_turns),
    "latency": lambda run: daemon_rows.latency(run.gpu_server),
    "triggered": lambda run: triggered.measure(run.build, run.back_ends),
    "jpeg": lambda run: import_module("jpeg_rows").on_the_card(run.gpu and run.build),
    "chunks": lambda run: import_module("chunk_rows").measure(run.build, run.gpu_if_any),
    "decoders": lambda run: import_module("decoder_rows").measure(run.gpu),
    "results": lambda run: result_rows.long_results(run.build, run.gpu_if_any),
    "checks": lambda run: result_rows.checks(run.build, run.gpu_if_any),
    "health": lambda run: import_module("health_rows").measure(run.build, run.gpu_if_any),
    "tune": lambda run: tuning.measure(run.build, run.back_ends),
    "isolation": lambda run: isolation.Isolation(run.build, run.gpu_if_any, run.options.seconds).measure(
        run.options.cases),
    "observers": lambda run: observers.measure(run.build),
    "socket": lambda run: daemon_rows.socket(run.server),
    "mjpeg": lambda run: import_module("jpeg_rows").on_the_host(run.build),
    "memory": lambda run: daemon_rows.gpu_memory(run.gpu and run.build),
    "streams": lambda run: gpu_rows.streams(run.gpu),
    "kernels": lambda run: gpu_rows.kernels(run.gpu),
    "layouts": lambda run: import_module("layout_rows").on_the_card(run.gpu),
    "cpu-layouts": lambda run: import_module("layout_rows").on_one_core(run.build),
    "pytorch": lambda run: daemon_rows.against_pytorch(run.gpu_server),
    "cpu": lambda run: daemon_rows.cpu_back_end(run.build, run.in_turns, with_memory=not run.repeating),
    "cpu-engine": lambda run: import_module("cpu.compare").measure(run.build),
    "detectors": lambda run: import_module("detector_rows").measure(run.build, run.gpu_if_any),
    "element": lambda run: element_rows.measure(run.server),
    "python": lambda run: python_map.measure(run.build),
}
SLOW_GROUPS = {"pytorch", "cpu"}  # a compilation, and a million frames


def give_up(*_: object) -> None:
    raise TimeoutError("no row came in time; see --patience")


def patiently(name: str, run: Run) -> Iterator[Row]:
    """A group's rows. One that hangs ends the group."""
    seconds = run.options.patience * (5 if name in SLOW_GROUPS else 1)
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)
    for row in GROUPS[name](run):
        yield row
        signal.alarm(seconds)


def table_line(row: Row) -> str:
    reference = share = ""
    if row.reference:
        ratio = row.value / row.reference
        as_share = row.target.endswith("%") or (not row.target and ratio < 1)
        reference = f"{row.against}, {number(row.reference)}"
        share = f"{ratio:.0%}" if as_share else f"{ratio:.2f}×"
    verdict = row.target if row.met else f"{row.target}, **missed**"
    return f"| {' | '.join((row.what, f'{number(row.value)} {row.unit}', reference, share, verdict))} |"


def measure(name: str, run: Run, rows: list[Row]) -> None:
    for row in patiently(name, run):
        if not rows:
            print("| what | measured | against | ratio | target |\n|---|---|---|---|---|")
        rows.append(row)
        print(table_line(row), flush=True)


def compare(name: str, ours: Run, theirs: Run, rounds: list[list[against.Pair]]) -> None:
    try:
        for turn in range(ours.options.rounds):
            ours.repeating = theirs.repeating = turn > 0
            rounds.append([])
            for pair in against.one_round(patiently(name, ours), patiently(name, theirs), turn % 2 == 0):
                rounds[-1].append(pair)
                values = " and ".join(number(row.value) for row in pair)
                print(f"round {turn + 1}: {pair[0].what}: {values} {pair[0].unit}", file=sys.stderr)
    finally:
        if any(rounds):
            print(*against.table(rounds), sep="\n", flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)}; default: all")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the rows there")
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--plot", type=Path, metavar="FILE", help="also draw them")
    either.add_argument("--against", type=Path, metavar="BUILD",
                        help="compare with another build folder or bundle, in short turns")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="of that comparison; default: 3")
    parser.add_argument("--cpu", action="store_true",
                        help="groups that run on both back ends leave out the GPU")
    parser.add_argument("--patience", type=int, default=60, metavar="SECONDS",
                        help="a group fails if a row takes longer; default: 60")
    group = parser.add_argument_group("isolation")
    group.add_argument("--cases", type=lambda text: text.split(","), default=isolation.CASES, metavar="A,B",
                       help=f"of {', '.join(isolation.CASES)}; default: every one")
    group.add_argument("--seconds", type=float, default=4, metavar="N", help="for each case; default: 4")
    options = parser.parse_intermixed_args()
    if unknown := (set(options.groups) - set(GROUPS)) | (set(options.cases) - set(isolation.CASES)):
        parser.error(f"unknown group or case: {', '.join(unknown)}")
    if options.rounds < 1 or options.seconds < 0.1:
        parser.error("it takes at least one round and 0.1 seconds")
    if options.against:
        bundled = options.against / "build"
        options.against = (bundled if bundled.is_dir() else options.against).resolve()
        if not (options.against / "daemon/framestatd").exists():
            parser.error(f"{options.against} has no daemon/framestatd")
    return options


def main() -> int:
    options = parse_options()
    results: dict[str, list[Any]] = {}
    failed = False
    with Run(options.build, options) as ours, Run(options.against, options) as theirs:
        for name in options.groups or GROUPS:
            print(f"\n### {name}\n", flush=True)
            start, results[name] = time.monotonic(), []
            try:
                if options.against:
                    compare(name, ours, theirs, results[name])
                else:
                    measure(name, ours, results[name])
            except (Unavailable, ModuleNotFoundError) as reason:
                print(f"Skipped: {reason}", flush=True)
            except Exception:
                print(f"\nFailed: {traceback.format_exc()}", flush=True)
                failed = True
                ours.reset()
                theirs.reset()
            signal.alarm(0)
            print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr)
            if options.json:
                options.json.write_text(json.dumps(results, default=asdict))
    if options.plot:
        plot.draw(results, options.plot)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
