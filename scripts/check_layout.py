"""Usage: python3 scripts/check_layout.py FILE...

Checks the layout of the given C and CUDA files, named from the project's root: includes form no circle
between modules or between folders, and no folder has too many sources. A module is a header with the source
of the same name.
"""

import re
import sys
from collections import Counter, defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Callable, Iterator

MOST_SOURCES = 16
INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)


def module_of(file: Path) -> Path:
    """stats/ counts as one: a plan is made from the table of statistics, whose rows read plans."""
    return file.parent if file.parent == Path("stats") else file.with_suffix("")


def circle(files: list[Path], unit_of: Callable[[Path], Path]) -> list[Path]:
    uses: dict[Path, set[Path]] = defaultdict(set)
    for file in files:
        included = {unit_of(Path(name)) for name in INCLUDE.findall(file.read_text())}
        uses[unit_of(file)] |= included - {unit_of(file)}
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def faults(files: list[Path]) -> Iterator[str]:
    units: dict[str, Callable[[Path], Path]] = {"modules": module_of, "folders": lambda file: file.parent}
    for kind, unit_of in units.items():
        if found := circle(files, unit_of):
            yield f"these {kind} include each other: {' -> '.join(map(str, found))}"
    for folder, count in Counter(file.parent for file in files if file.suffix == ".c").items():
        if count > MOST_SOURCES:
            yield f"{folder} has {count} sources, over the limit of {MOST_SOURCES}: split it"


if __name__ == "__main__":
    sys.exit("\n".join(faults([Path(name) for name in sys.argv[1:]])) or None)
