"""The Hessian of logistic regression's mean loss, in orthonormal coordinates."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from math import sqrt

import numpy as np

from fitscope.arrays import Floats
from fitscope.deadline import is_deadline_exceeded
from fitscope.numerics.blockwise import iterate_product_blocks, iterate_row_blocks

from .losses import CROSS_ENTROPY, SOFTMAX, sigmoid
from .problem import Problem

Rows = tuple[Floats, Floats]  # the orthonormal columns, and the targets

# A symmetric product needs half the operations, but is faster only above this column count.
MAX_DIRECT_COLUMNS = 24


def compute_hessian(problem: Problem, rows: Rows, scores: Floats, residual: Floats) -> Floats:
    columns, targets = rows
    has_all_rows = columns.shape[1] == problem.data.n
    compute_gram = partial(
        _compute_uniform_gram
        if has_all_rows and not np.count_nonzero(scores)
        else _compute_weighted_gram,
        columns,
    )
    if problem.loss is SOFTMAX:
        p = np.abs(residual + targets)
        return _compute_softmax_hessian(compute_gram, p, len(columns), problem.penalty.l1 > 0)
    if problem.loss is CROSS_ENTROPY:
        error = np.abs(residual)
        return compute_gram(error * (1 - error))  # ŷ(1 − ŷ)
    p, q = sigmoid(scores), sigmoid(-scores)
    curvature = np.square(p * q) + residual * (q - p)
    exact = compute_gram(np.maximum(curvature, 0)) - compute_gram(np.maximum(-curvature, 0))
    if np.linalg.eigvalsh(exact)[0] > 0:
        return exact
    return compute_gram(np.square(p * q))  # squared loss is not convex here: Gauss-Newton


def compute_damped_cholesky(matrix: Floats, gradient: Floats) -> Floats:
    """Cholesky's factor, damped just enough for a finite step where scores are saturated."""
    damping = np.diag(1e-14 * matrix.diagonal() + (1e-15 * sqrt(gradient @ gradient) + 1e-100))
    while True:
        try:
            return np.asarray(np.linalg.cholesky(matrix + damping).T, dtype=np.float64)
        except np.linalg.LinAlgError:
            damping *= 100


def _compute_softmax_hessian(
    compute_gram: Callable[[Floats], Floats], p: Floats, size: int, has_l1: bool
) -> Floats:
    K = len(p)
    class_blocks = np.zeros((K, size, K, size))
    for j, k in combinations(range(K), 2):
        if is_deadline_exceeded():
            break
        pair = compute_gram(p[j] * p[k])
        class_blocks[j, :, k] = class_blocks[k, :, j] = -pair
        class_blocks[j, :, j] += pair
        class_blocks[k, :, k] += pair
    # Adding one function to every class's score leaves the loss unchanged. Artificial curvature
    # removes those directions from the step, except where the L1 penalty determines them.
    shift_curvature = np.eye(size) * np.einsum("kiki->", class_blocks) / (K * K * size)
    if has_l1:
        shift_curvature[:-1] *= 1e-9
    class_blocks += shift_curvature[:, None, :]
    return class_blocks.reshape(K * size, K * size)


def _compute_weighted_gram(columns: Floats, curvature: Floats) -> Floats:
    """(1/n) Σ curvatureᵢ qᵢqᵢᵀ."""
    size, n = columns.shape
    gram: Floats = np.zeros((size, size))
    if size <= MAX_DIRECT_COLUMNS:
        for rows in iterate_row_blocks(n, 2 * size):
            gram += (columns[:, rows] * curvature[rows]) @ columns[:, rows].T
    else:
        for rows in iterate_product_blocks(n, size):
            block = columns[:, rows] * np.sqrt(curvature[rows])
            gram += block @ block.T
    return gram / float(n)


def _compute_uniform_gram(columns: Floats, curvature: Floats) -> Floats:
    """The weighted Gram matrix of orthonormal columns for a constant curvature, as at w = 0."""
    return np.eye(len(columns)) * curvature.item(0)
