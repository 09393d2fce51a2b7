"""The update rules on a weight array that belongs to no model."""

import numpy as np
import pytest

from fitscope.numerics.optimizers import RULES, make_optimizer_state

TARGET = np.random.RandomState(0).randn(2, 3, 4)


def run_rule(name, step_count, rate):
    """Minimize ½‖w − TARGET‖² from w = 0."""
    w, state = np.zeros(TARGET.shape), make_optimizer_state(TARGET.shape)
    for t in range(1, step_count + 1):
        w, _ = RULES[name](w, w - TARGET, rate, state, t)
    return w


@pytest.mark.parametrize("name", RULES)
def test_rule_minimizes_a_quadratic(name):
    assert run_rule(name, 2000, 0.01) == pytest.approx(TARGET, abs=0.01)


@pytest.mark.parametrize(
    ("name", "step_count", "expected"),
    [
        ("plain", 2, 0.19 * TARGET),
        ("momentum", 2, 0.28 * TARGET),
        ("normalized", 2, 0.2 * TARGET / np.linalg.norm(TARGET)),
        ("adam", 1, 0.1 * np.sign(TARGET)),
    ],
)
def test_first_steps_match_the_formula(name, step_count, expected):
    assert run_rule(name, step_count, 0.1) == pytest.approx(expected)


@pytest.mark.parametrize("name", RULES)
def test_rule_modifies_neither_weights_nor_gradient(name):
    w, gradient = np.ones(3), np.ones(3)
    RULES[name](w, gradient, 0.1, make_optimizer_state(w.shape), 1)
    assert w.tolist() == gradient.tolist() == [1, 1, 1]
