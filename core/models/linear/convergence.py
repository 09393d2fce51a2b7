"""The convergence test of the iterative solvers."""

from collections.abc import Callable

from .state import LinearState


class ConvergenceTest:
    """Test whether the distance to the optimum, by `compute_gap`, is within `tol`.

    A small gradient or step proves nothing on badly scaled data, but `compute_gap` costs a Newton
    step. So it is called only when such a cheap `hint` is below an adaptive threshold.
    """

    def __init__(self, compute_gap: Callable[[LinearState], float], tol: float) -> None:
        self.compute_gap = compute_gap
        self.tol = tol
        self.hint_threshold = tol

    def has_converged(self, state: LinearState, hint: float) -> bool:
        if not hint < self.hint_threshold:
            return False
        gap = self.compute_gap(state)
        if gap <= self.tol:
            return True
        self.hint_threshold = hint * min(max(self.tol / gap, 0.01), 0.9)
        return False
