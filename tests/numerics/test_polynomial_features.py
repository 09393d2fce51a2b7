import numpy as np
import pytest
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from fitscope.errors import TooLargeError
from fitscope.numerics.polynomial_features import (
    expand_polynomial,
    make_exponent_table,
    make_term_names,
)
from fitscope.numerics.scaling import Scaling


@pytest.mark.parametrize(("d", "degree"), [(1, 1), (1, 15), (2, 3), (4, 1), (4, 4)])
def test_terms_match_scikit_learn(d, degree):
    X = np.random.RandomState(d).randn(7, d)
    names = [f"x{j}" for j in range(d)]
    reference = PolynomialFeatures(degree, include_bias=False).fit(X)
    exponents = make_exponent_table(d, degree)
    assert exponents.tolist() == reference.powers_.tolist()
    assert expand_polynomial(X, exponents) == pytest.approx(reference.transform(X), rel=1e-13)
    assert make_term_names(names, exponents) == list(reference.get_feature_names_out(names))


def test_too_many_terms_are_rejected_before_allocation():
    with pytest.raises(TooLargeError, match=r"params\.degree"):
        make_exponent_table(1000, 20)


def test_scaling_matches_scikit_learn_and_is_invertible():
    X = np.random.RandomState(0).randn(50, 3) * [1, 1e6, 1e-7] + [5, 0, 0]
    scaling = Scaling.fit_standard(X)
    assert scaling.apply(X) == pytest.approx(StandardScaler().fit_transform(X), abs=1e-12)
    assert scaling.apply_inverse(scaling.apply(X)) == pytest.approx(X, rel=1e-12)


@pytest.mark.parametrize(
    ("column", "scale"),
    [
        ([0.1, 0.1], 1),
        ([0.1 + 0.2, 0.3], 1),
        ([0, 0], 1),
        ([2e9, 2e9 + 1], 0.5),
        ([0, 2e-200], 1e-200),
        ([0, 2e200], 1e200),
    ],
)
def test_only_rounding_counts_as_constant(column, scale):
    actual = Scaling.fit_standard(np.array(column, dtype=float)[:, None]).scale
    assert actual == pytest.approx([scale], rel=1e-12, abs=0)
