import sys

import numpy as np
import pytest

from tlrl_embedded.control.latency import Histogram


@pytest.mark.parametrize("percent", [1, 50, 99, 100])
def test_a_percentile_is_at_most_two_percent_above_numpys(percent):
    times, histogram = np.random.default_rng(0).lognormal(-7, 1, 5000), Histogram()
    for seconds in times.tolist():
        histogram.add(seconds)
    true = np.percentile(times, percent, method="inverted_cdf")
    assert true <= histogram.percentile(percent) <= 1.02 * true


def test_extremes_are_counted_and_take_no_more_room():
    histogram = Histogram()
    size = sum(map(sys.getsizeof, vars(histogram).values()))
    for seconds in (0.0, 1e9):
        histogram.add(seconds)
    assert (histogram.percentile(50), histogram.percentile(100)) == (1e-6, 1e9)
    assert sum(map(sys.getsizeof, vars(histogram).values())) == size
