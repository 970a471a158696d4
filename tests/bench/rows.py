"""One line of a benchmark's table."""

from dataclasses import dataclass


@dataclass
class Row:
    """A figure beside its ceiling or peer from the same run. Their ratio is `value / reference`."""

    what: str
    value: float
    unit: str
    against: str
    reference: float
    target: str
    met: bool
