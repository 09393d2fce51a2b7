"""Polynomial features: every product of the columns up to a total degree."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from math import comb

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.limits import check_size


def make_exponent_table(d: int, degree: int) -> Ints:
    """(m, d) exponents of each term but the constant, in PolynomialFeatures' order."""
    m = comb(d + degree, degree) - 1
    check_size("params.degree" if degree > 1 else "data.X", m, d)
    if degree == 1:
        return np.eye(d, dtype=np.intp)
    table = np.zeros((m, d), dtype=np.intp)
    row = 0
    for total in range(1, degree + 1):
        factors = np.array(list(combinations_with_replacement(range(d), total)))
        np.add.at(table, (np.arange(row, row + len(factors))[:, None], factors), 1)
        row += len(factors)
    return table


def is_linear(powers: Ints) -> bool:
    """Whether a complete exponent table has degree 1, where terms and columns coincide."""
    return bool(powers.shape[0] == powers.shape[1])


def expand_polynomial(X: Floats, powers: Ints) -> Floats:
    """(n, m) the polynomial features x, x², x³, … of each row; X itself at degree 1."""
    if is_linear(powers):
        return X
    check_size("params.degree", len(X), len(powers))
    terms = np.ones((len(powers), len(X)))
    for j, column in enumerate(X.T):
        power = np.ones(len(X))
        for exponent in range(1, powers[:, j].max() + 1):
            power = power * column  # xⱼ to this exponent
            terms[powers[:, j] == exponent] *= power
    return np.ascontiguousarray(terms.T)


def make_term_names(features: Sequence[str], powers: Ints) -> list[str]:
    """Such as "x1", "x1^2" and "x1 x2"."""
    names: list[list[str]] = [[] for _ in powers]
    nonzero = powers.nonzero()
    for term, j, exponent in zip(
        *(part.tolist() for part in (*nonzero, powers[nonzero])), strict=True
    ):
        names[term].append(features[j] if exponent == 1 else f"{features[j]}^{exponent}")
    return [" ".join(factors) for factors in names]
