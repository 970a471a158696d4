"""One line of a benchmark's table."""

from dataclasses import dataclass


@dataclass
class Row:
    """A figure beside its ceiling or peer from the same run. Their ratio is `value / reference`.
    A figure that has neither has a `reference` of 0."""

    what: str
    value: float
    unit: str
    against: str
    reference: float
    target: str
    met: bool


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
