import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linkcorr import RStream
from r_compat.record import SEED


def test_stream_is_the_one_recorded_from_r(data):
    rng, r = RStream(SEED), np.load(data / "functions_r.npz")
    np.testing.assert_array_equal(rng.uniform(20), r["uniform"])
    np.testing.assert_allclose(rng.normal(20), r["normal"], rtol=1e-14)
    np.testing.assert_array_equal(rng.poisson(3.5, 200), r["small_poisson"])
    np.testing.assert_array_equal(rng.poisson(12.5, 2000), r["large_poisson"])
    np.testing.assert_array_equal(rng.sample(40), r["permutation"])
    np.testing.assert_array_equal(rng.sample(89700, 50, replace=True), r["with_replacement"])


@given(st.integers(-(2**31) + 1, 2**31 - 1), st.integers(1, 10**12), st.integers(0, 200))
def test_drawing_in_bulk_is_drawing_one_at_a_time(seed, n, size):
    bulk, single = RStream(seed), RStream(seed)
    assert bulk.sample(n, size, replace=True).tolist() == [
        single.sample(n, 1)[0] for _ in range(size)
    ]
    assert bulk.uniform() == single.uniform()


@given(st.integers(0, 1000), st.integers(1, 80))
def test_sample_is_a_permutation(seed, n):
    assert sorted(RStream(seed).sample(n)) == list(range(1, n + 1))


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: RStream(1.5), "seed"),
        (lambda: RStream(2**31), "seed"),
        (lambda: RStream(1).poisson(-1), "mean"),
        (lambda: RStream(1).normal(3, sd=-1), "sd"),
        (lambda: RStream(1).sample(3, 4), "size"),
        (lambda: RStream(1).uniform(10**12), "size"),
    ],
)
def test_impossible_arguments_are_named(call, name):
    with pytest.raises(ValueError, match=f"^{name} "):
        call()
