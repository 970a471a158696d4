"""Reads the arrays that a reply points to."""

import numpy as np

LONG = ["block_sums", "row_means", "column_means", "histogram", "label_sums", "label_means"]


def spelled_out(value, memory, places):
    """The reply with lists in place of its arrays, whose places are noted."""
    if not isinstance(value, dict):
        return value
    if value.keys() != {"offset", "shape", "dtype"}:
        assert not any(isinstance(value.get(key), list) for key in LONG)
        return {key: spelled_out(member, memory, places) for key, member in value.items()}
    array = np.ndarray(value["shape"], value["dtype"], memory, value["offset"])
    places.append((value["offset"], value["offset"] + array.nbytes))
    return np.where(np.isnan(array), None, array).tolist()
