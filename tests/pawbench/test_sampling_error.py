from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, multinomial

from worldgauge.benchmarks.pawbench.sampling_error import (
    exact_p_value,
    perfect_sampler_tvd,
    tvd,
    tvd_interval,
)

LABELS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5)), min_size=1, max_size=4)


@given(LABELS.filter(lambda labels: all(map(any, zip(*labels, strict=True)))))
def test_the_floor_and_the_test_equal_a_full_enumeration(labels):
    counts, weights = zip(*labels, strict=True)
    odds, total = [weight / sum(weights) for weight in weights], sum(counts)
    heads = product(range(total + 1), repeat=len(odds) - 1)
    samples = [(*head, total - sum(head)) for head in heads if sum(head) <= total]
    chances = multinomial.pmf(samples, total, odds)
    distances = np.array([tvd(sample, odds) for sample in samples])
    assert perfect_sampler_tvd(odds, total) == pytest.approx(chances @ distances, abs=1e-9)
    as_far = chances[distances >= tvd(counts, odds) - 1e-9].sum()
    assert exact_p_value(counts, odds) == pytest.approx(as_far, abs=1e-9)


def test_a_fair_coin_gets_the_binomial_test():
    assert exact_p_value([35, 15], [0.5, 0.5]) == pytest.approx(binomtest(35, 50).pvalue)


@pytest.mark.parametrize(
    ("labels", "draws", "percent"), [(2, 50, 5.6), (6, 50, 12.7), (8, 20, 24.2)]
)
def test_the_floor_matches_simulation(labels, draws, percent):
    assert 100 * perfect_sampler_tvd([1 / labels] * labels, draws) == pytest.approx(
        percent, abs=0.06
    )


@pytest.mark.parametrize(
    ("true", "reference"),
    [([0.5, 0.5], [0.5, 0.5]), ([0.8, 0.2], [0.5, 0.5]), ([0.4, 0.3, 0.2, 0.1], [0.25] * 4)],
)
def test_the_interval_covers_the_true_distance_without_being_useless(true, reference):
    distance = np.abs(np.subtract(true, reference)).sum() / 2
    samples = np.random.default_rng(1).multinomial(50, true, 300)
    low, high = np.array([tvd_interval(sample, reference) for sample in samples]).T
    assert np.mean((low <= distance) & (distance <= high)) >= 0.92
    assert np.mean(high - low) < 0.4
