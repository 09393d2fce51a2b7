"""Reads a drawn field as the browser does."""

import numpy as np


def compute_field_scores(field, xy):
    """(n, K) each class's score at each point, from a field of polynomials."""
    scores = []
    for polynomial in field.scores:
        uv = (np.asarray(xy) - polynomial.center) / polynomial.scale
        scores.append(
            np.prod(uv[:, None] ** np.asarray(polynomial.powers), axis=2) @ polynomial.coef
        )
    return np.column_stack(scores if len(scores) > 1 else [0 * scores[0], scores[0]])
