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


class Angle(Near):
    """The direction of an axis, from -90 to 90 degrees. The two ends are the same."""

    def fault(self, actual):
        if actual is None or abs(actual) > 90:
            return f"is {actual}, not from -90 to 90"
        return super().fault(actual + 180 * round((self.value - actual) / 180))


class Whole(Check):
    """Integers from `low` to `high`, written as integers. They are compared exactly, also past 2^53."""

    def __init__(self, low, high=None):
        self.low, self.high = (np.asarray(end, np.int64) for end in (low, low if high is None else high))

    def fault(self, actual):
        got = np.array(actual)
        if not got.size and not self.low.size:
            return None
        if got.size and got.dtype.kind != "i":
            return f"is not made of integers: {brief(actual)}"
        if got.shape != self.low.shape:
            return f"has shape {got.shape}, not {self.low.shape}"
        wrong = (got < self.low) | (got > self.high)
        if not wrong.any():
            return None
        at = tuple(int(i) for i in np.argwhere(wrong)[0])
        return (f"{list(at) or ''} is {got[at]}, not from {self.low[at]} to {self.high[at]} "
                f"({np.count_nonzero(wrong)} of {wrong.size} differ)")


class AnyOf(Check):
    """One of several expected values, where rounding chooses."""

    def __init__(self, choices):
        self.choices = choices

    def fault(self, actual):
        found = None
        for choice in self.choices:
            if not (found := next(faults(actual, choice, ""), None)):
                break
        return found


class Histogram(Whole):
    """Counts whose running totals lie from `low` to `high`."""

    def fault(self, actual):
        fault = super().fault(np.cumsum(actual))
        return fault and "running total " + fault


class Pixels(Check):
    """Tight rows of samples, as bytes or in base64. Those `excluded` are 0, or NaN among floats."""

    def __init__(self, samples, tolerance=0, excluded=None):
        self.samples, self.tolerance, self.excluded = samples, tolerance, excluded
        if excluded is not None:
            self.samples = np.where(excluded, np.nan if samples.dtype.kind == "f" else 0, samples)

    def fault(self, actual):
        data = base64.b64decode(actual, validate=True) if isinstance(actual, str) else bytes(actual)
        if len(data) != self.samples.nbytes:
            return f"has {len(data)} bytes, not {self.samples.nbytes}"
        got = np.frombuffer(data, self.samples.dtype.newbyteorder("<")).reshape(self.samples.shape)
        if self.excluded is not None and np.isinf(got[self.excluded]).any():
            return "has an infinity for a sample that is left out"
        got, wanted = (np.where(np.isfinite(plane), plane, np.nan) for plane in (got, self.samples))
        return Near(wanted, self.tolerance).fault(got)


class Only(dict):
    """Expected fields, beside which a reply has none but those that every frame's reply may have."""

    ENVELOPE = {"stream", "seq", "id", "index", "time", "warning", "skipped_bytes", "captured", "number",
                "missed"}


def figure(value):
    """A figure of an integer plane that need not be an integer."""
    return Near(value, np.maximum(1e-4, 1e-9 * np.abs(np.nan_to_num(value))))


def derived(value):
    """The same for one that keeps six significant digits if it is under 1."""
    value = np.asarray(value, np.float64)
    size = np.abs(np.nan_to_num(value))
    sixth_digit = 10**(np.floor(np.log10(np.maximum(size, 1e-300))) - 5)
    return Near(value, np.where(size < 1, 0.501 * sixth_digit, figure(value).tolerance))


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
