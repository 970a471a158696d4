"""What the benchmarks of compressed frames share."""

from pathlib import Path
from typing import Iterable, Iterator

from connection import Connection
from rig import Daemon, Figures
from rows import Row
from targets import at_most, none

MOST_CORES = 4


def listed(files: Iterable[Path]) -> str:
    return " ".join(map(str, files))


def decoded_on_the_host(server: Daemon) -> int:
    with Connection(server.socket) as connection:
        return int(connection.command("status")["decoded"]["cpu"])


def host_rows(what: str, server: Daemon, run: Figures) -> Iterator[Row]:
    """What a load on the card cost the host, for a daemon that has had no other."""
    yield at_most(f"{what}: the daemon's CPU", run["daemon"]["cores"], "cores", "limit", MOST_CORES)
    yield none(f"{what}: left to the host's decoder", decoded_on_the_host(server), "frames")
