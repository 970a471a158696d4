"""One group on two builds, which take turns row by row, because the host's speed drifts."""

from statistics import geometric_mean, median
from typing import Callable, Iterable, Iterator

from rows import Row, number

HEADING = ("| what | this | other | ratio | range of the rounds | ratio as shares of the ceiling |\n"
           "|---|---|---|---|---|---|")
Pair = tuple[Row, Row]


def one_round(ours: Iterable[Row], theirs: Iterable[Row], ours_first: bool) -> Iterator[Pair]:
    if ours_first:
        return zip(ours, theirs)
    return ((our, their) for their, our in zip(theirs, ours))


def medians(pairs: list[Pair], figure: Callable[[Row], float]) -> tuple[float, float]:
    return median(figure(ours) for ours, _ in pairs), median(figure(theirs) for _, theirs in pairs)


def ratio(pairs: list[Pair], figure: Callable[[Row], float] = lambda row: row.value) -> float | None:
    ours, theirs = medians(pairs, figure)
    return ours / theirs if ours and theirs else None


def share_ratio(pairs: list[Pair]) -> float | None:
    """Of rates that were measured beside a ceiling."""
    beside_ceiling = pairs[0][0].reference and not pairs[0][0].target.endswith("×")
    return ratio(pairs, lambda row: row.value / row.reference) if beside_ceiling else None


def text(value: float | None) -> str:
    return f"{value:.3f}" if value else ""


def table(rounds: list[list[Pair]]) -> Iterator[str]:
    """Rows are matched by place, since some have figures in their names. Later rounds may be shorter."""
    yield HEADING
    rates = []
    for place, (first, _) in enumerate(rounds[0]):
        pairs = [pairs[place] for pairs in rounds if place < len(pairs)]
        ours, theirs = medians(pairs, lambda row: row.value)
        each = sorted(filter(None, (ratio([pair]) for pair in pairs)))
        cells = (first.what, f"{number(ours)} {first.unit}", number(theirs), text(ratio(pairs)),
                 f"{text(each[0])} to {text(each[-1])}" if each else "", text(share_ratio(pairs)))
        yield f"| {' | '.join(cells)} |"
        if first.unit in ("GB/s", "frames/s", "frames"):
            rates.append(pairs)
    means = [list(filter(None, map(measure, rates))) for measure in (ratio, share_ratio)]
    plain, shares = (text(geometric_mean(values)) if values else "" for values in means)
    yield f"| geometric mean of the rates | | | {plain} | | {shares} |"
