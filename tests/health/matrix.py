"""Plays faults and harmless events through H.264 to a daemon with `health`, and prints what they raised."""

import argparse
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import clips
import footage
from harness import Daemon

SETS = {"tuning": clips.TUNING, "held out": clips.HELD_OUT}


def play_take(daemon, scene, signal, folder):
    frames = signal.decode(clips.clip(scene, signal, folder))
    for number, script in enumerate(footage.SCRIPTS):
        with daemon.connect() as client:
            client.set(stream=f"{scene.name}-{signal.width}-{number}", stats=[], health=True)
            yield from footage.play(client, script, frames)
    assert next(frames, None) is None, "the clip is of other scripts: empty the folder of clips"


def names(alarms):
    return ", ".join(f"`{name}`" for name in sorted(alarms)) or "none"


def spread(outcomes, figure):
    values = [outcome.figures[figure] for outcome in outcomes if outcome.figures[figure] is not None]
    return f"{min(values):.2f} to {max(values):.2f}" if values else ""


def print_table(results):
    print("| event | must raise |", " | ".join(f"right, {name}" for name in SETS), "| `match` | `focus` |")
    print("|---" * (4 + len(SETS)) + "|")
    for event, sets in results.items():
        everything = sum(sets.values(), [])
        counts = [f"{sum(outcome.right for outcome in sets[name])} of {len(sets[name])}" for name in SETS]
        cells = [event, names(everything[0].event.alarms), *counts,
                 spread(everything, "match"), spread(everything, "focus")]
        print("|", " | ".join(cells), "|")


def main():
    parser = argparse.ArgumentParser(prog="tests/health/run", description=__doc__)
    parser.add_argument("--backend", choices=("cpu", "cuda"), default="cpu")
    widths = [width for width, _ in clips.SIZES]
    parser.add_argument("--widths", type=int, nargs="+", choices=widths, default=widths)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--clips", type=Path, help="a folder that keeps the clips for the next run")
    options = parser.parse_args()

    results = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as temporary, Daemon(options.backend) as daemon:
        folder = options.clips or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        for name in options.sets:
            for scene, signal in clips.takes(SETS[name], options.widths):
                if not any(scene.path.parent.glob(scene.path.name)):
                    print(f"skipped: {scene.path} is absent", file=sys.stderr)
                    continue
                for outcome in play_take(daemon, scene, signal, folder):
                    results[outcome.event.name][name].append(outcome)
                    if not outcome.right:
                        print(f"{scene.name}, {signal}: {outcome.event.name} raised {names(outcome.raised)} "
                              f"and left {names(outcome.left)}, at {outcome.figures}", file=sys.stderr)
    print_table(results)


if __name__ == "__main__":
    main()
