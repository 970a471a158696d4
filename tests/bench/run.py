"""Runs the benchmarks and prints a Markdown table for each group."""

import argparse
import json
from contextlib import ExitStack
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Callable, Iterable

import daemon_rows
import gpu_rows
import plot
import python_map
from cpu import compare
from rig import Daemon, Gpu, Unavailable, daemon
from rows import Row


class Run(ExitStack):
    """Starts the GPU's benchmark and the daemon when the first group needs them."""

    def __init__(self, build: Path) -> None:
        super().__init__()
        self.build = build

    @cached_property
    def gpu(self) -> Gpu:
        gpu = Gpu(self.build)
        self.enter_context(gpu.process)
        return gpu

    @cached_property
    def server(self) -> Daemon:
        """On the GPU if there is one."""
        return self.enter_context(daemon(self.build, "auto"))

    @property
    def gpu_server(self) -> Daemon:
        return self.gpu and self.server


GROUPS: dict[str, Callable[[Run], Iterable[Row]]] = {
    "link": lambda run: daemon_rows.link(run.gpu_server, run.gpu),
    "latency": lambda run: daemon_rows.latency(run.gpu_server),
    "socket": lambda run: daemon_rows.socket(run.server),
    "mjpeg": lambda run: daemon_rows.mjpeg(run.server),
    "memory": lambda run: daemon_rows.gpu_memory(run.gpu and run.build),
    "streams": lambda run: gpu_rows.streams(run.gpu),
    "kernels": lambda run: gpu_rows.kernels(run.gpu),
    "pytorch": lambda run: daemon_rows.against_pytorch(run.gpu_server),
    "cpu": lambda run: daemon_rows.cpu_back_end(run.build),
    "cpu-engine": lambda run: compare.measure(run.build),
    "python": lambda run: python_map.measure(run.build),
}


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table_line(row: Row) -> str:
    ratio = row.value / row.reference
    as_share = row.target.endswith("%") or (not row.target and ratio < 1)
    verdict = row.target if row.met else f"{row.target}, **missed**"
    cells = (row.what, f"{number(row.value)} {row.unit}", f"{row.against}, {number(row.reference)}",
             f"{ratio:.0%}" if as_share else f"{ratio:.2f}×", verdict)
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)}; default: all")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the rows there")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="also draw them")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"unknown group: {', '.join(unknown)}")

    results: dict[str, list[Row]] = {}
    with Run(arguments.build) as run:
        for name in arguments.groups or GROUPS:
            print(f"\n### {name}\n", flush=True)
            try:
                results[name] = list(GROUPS[name](run))
            except Unavailable as reason:
                print(f"Skipped: {reason}")
                continue
            print("| what | measured | against | ratio | target |\n|---|---|---|---|---|")
            print(*map(table_line, results[name]), sep="\n", flush=True)
    if arguments.json:
        arguments.json.write_text(json.dumps(results, default=asdict))
    if arguments.plot:
        plot.draw(results, arguments.plot)


if __name__ == "__main__":
    main()
