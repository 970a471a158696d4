"""Rows whose verdict follows from their target."""

from rows import Row


def at_least(what: str, value: float, unit: str, against: str, reference: float, ratio: float) -> Row:
    target = f"≥ {ratio:.0%}" if ratio < 1 else f"≥ {ratio:g}×"
    return Row(what, value, unit, against, reference, target, value >= ratio * reference)


def at_most(what: str, value: float, unit: str, against: str, reference: float, ratio: float = 1) -> Row:
    return Row(what, value, unit, against, reference, f"≤ {ratio:.3g}×", value <= ratio * reference)


def none(what: str, count: int, unit: str) -> Row:
    return Row(what, count, unit, "", 0, "0", count == 0)


def shown(what: str, value: float, unit: str, against: str = "", reference: float = 0) -> Row:
    """A figure with no target."""
    return Row(what, value, unit, against, reference, "", True)
