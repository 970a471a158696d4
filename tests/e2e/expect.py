"""Compares a reply with what is expected of it, at the protocol's accuracy."""

import base64

import numpy as np


def brief(value):
    text = repr(value)
    return text if len(text) <= 400 else text[:400] + "…"


class Check:
    """An expected value that says for itself what is wrong with an actual one."""

    def fault(self, actual):
        raise NotImplementedError


class Undecided(Check):
    """A figure that hangs on a rounding which the protocol leaves open."""

    def fault(self, actual):
        return None


class Near(Check):
    """A number or nested lists of them, each within its tolerance. NaN stands for null."""

    def __init__(self, value, tolerance=0, dtype=np.float64):
        self.value, self.tolerance, self.dtype = np.asarray(value, np.float64), tolerance, dtype

    def fault(self, actual):
        got = np.array(actual, self.dtype).astype(np.float64)
        if got.shape != self.value.shape and (got.size or self.value.size):
            return f"has shape {got.shape}, not {self.value.shape}"
        if not got.size:
            return None
        right = np.where(np.isnan(self.value), np.isnan(got), np.abs(got - self.value) <= self.tolerance)
        if right.all():
            return None
        at = tuple(int(i) for i in np.argwhere(~right)[0])
        tolerance = np.broadcast_to(self.tolerance, got.shape)[at]
        return (f"{list(at) or ''} is {got[at]!r}, not {self.value[at]!r} ± {tolerance:.3g} "
                f"({np.count_nonzero(~right)} of {right.size} differ)")


class Whole(Near):
    """Integers from `low` to `high`, written as integers."""

    def __init__(self, low, high=None):
        high = low if high is None else high
        super().__init__(np.add(low, high) / 2, np.subtract(high, low) / 2)

    def fault(self, actual):
        got = np.array(actual)
        if got.size and got.dtype.kind not in "iu":
            return f"is not made of integers: {brief(actual)}"
        return super().fault(actual)


class Histogram(Whole):
    """Counts whose running totals lie from `low` to `high`."""

    def fault(self, actual):
        fault = super().fault(np.cumsum(actual))
        return fault and "running total " + fault


class Pixels(Check):
    """Tight rows of samples, as bytes or in base64."""

    def __init__(self, samples, tolerance=0):
        self.samples, self.tolerance = samples, tolerance

    def fault(self, actual):
        data = base64.b64decode(actual, validate=True) if isinstance(actual, str) else bytes(actual)
        if len(data) != self.samples.nbytes:
            return f"has {len(data)} bytes, not {self.samples.nbytes}"
        got = np.frombuffer(data, self.samples.dtype.newbyteorder("<")).reshape(self.samples.shape)
        got, wanted = (np.where(np.isfinite(plane), plane, np.nan) for plane in (got, self.samples))
        return Near(wanted, self.tolerance).fault(got)


class Only(dict):
    """Expected fields, beside which a reply has none but those that every frame's reply may have."""

    ENVELOPE = {"stream", "seq", "id", "index", "time", "warning", "skipped_bytes"}


def figure(value):
    """A figure of an integer plane that need not be an integer."""
    return Near(value, np.maximum(1e-4, 1e-9 * np.abs(np.nan_to_num(value))))


def faults(actual, expected, path="reply"):
    if isinstance(expected, float) and isinstance(actual, (int, float)):
        expected = figure(expected)
    if isinstance(expected, Check):
        fault = expected.fault(actual)
        if fault:
            yield f"{path} {fault}"
    elif isinstance(expected, dict) and isinstance(actual, dict):
        if isinstance(expected, Only):
            yield from (f"{path} has {key!r}" for key in actual.keys() - expected.keys() - Only.ENVELOPE)
        for key, value in expected.items():
            yield from faults(actual[key], value, f"{path}.{key}") if key in actual else [
                f"{path} lacks {key!r}"]
    elif isinstance(expected, list) and isinstance(actual, list) and len(actual) == len(expected):
        for index, pair in enumerate(zip(actual, expected)):
            yield from faults(*pair, f"{path}[{index}]")
    elif actual != expected or isinstance(actual, bool) != isinstance(expected, bool):
        yield f"{path} is {brief(actual)}, not {brief(expected)}"


def assert_matches(reply, expected, context=""):
    """`expected` is the oracle's, or plain values: a dict may omit fields, and a float may be 0.0001 off."""
    __tracebackhide__ = True
    found = list(faults(reply, expected))
    assert not found, "\n".join([*found[:8], f"in {brief(reply)}", str(context)])


def assert_error(reply, code, *words, fatal):
    """An error line whose message holds each of `words`."""
    __tracebackhide__ = True
    assert_matches(reply, {"type": "error", "code": code, "fatal": fatal})
    assert reply["message"]
    for word in words:
        assert str(word) in reply["message"], f"{word!r} is not in {reply['message']!r}"
