import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from fitscope.numerics.norms import minkowski, norm, unit_circle


@pytest.mark.parametrize("p", [0.5, 1, 1.5, 2, 3, 70, math.inf])
def test_matches_scipy(p):
    A, B = np.random.RandomState(0).randn(2, 8, 4)
    np.testing.assert_allclose(minkowski(A[:, None], B, p), cdist(A, B, "minkowski", p=p))
    np.testing.assert_allclose(np.linalg.norm(unit_circle(p), p, axis=1), 1)


@pytest.mark.parametrize("p", [900, 1e300, math.inf])
def test_a_large_p_gives_the_largest_entry(p):
    assert (norm([2, 3, 5], p), norm([0, 0], p)) == (5, 0)


@pytest.mark.parametrize("scale", [0, 1e-200, 1, 1e200])
def test_extreme_magnitudes(scale):
    assert norm([3 * scale, -4 * scale]) == pytest.approx(5 * scale, rel=1e-15, abs=0)


def test_the_triangle_inequality_fails_below_one():
    assert norm([1, 1], 0.5) == pytest.approx(4)
    assert norm([1, 0], 0.5) + norm([0, 1], 0.5) == pytest.approx(2)


@pytest.mark.parametrize("p", [0, -1, math.nan])
def test_invalid_p_is_rejected(p):
    with pytest.raises(ValueError, match="above 0"):
        norm([1], p)
