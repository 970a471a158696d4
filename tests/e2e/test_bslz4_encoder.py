"""The tests' own encoder of chunks against the bitshuffle package."""

import numpy as np
import pytest

import bslz4
from harness import need_bitshuffle

need_bitshuffle()


@pytest.mark.parametrize("dtype", ["u1", "<i2", "<u4"])
@pytest.mark.parametrize("block_bytes", [0, 32, 2080])
@pytest.mark.parametrize("shape", [(1, 3), (37, 251)])
def test_the_package_reads_our_chunks(dtype, block_bytes, shape):
    samples = (np.random.default_rng(1).poisson(2, shape) - 1).astype(dtype)
    np.testing.assert_array_equal(bslz4.decode(bslz4.encode(samples, block_bytes), shape, dtype), samples)
