"""The test for `diverged`. A rise in J alone proves nothing: random batches, momentum and a
decaying rate all recover from large ones."""

from collections.abc import Callable, Iterator

from fitscope.deadline import is_deadline_exceeded

from .state import LinearState

GROWTH_FACTOR = 50  # times the reference loss: the run stops here if it cannot recover
RISING_STEPS = 21  # a slow divergence runs for this many steps, so that its growth is visible
MIN_LOOKAHEAD_STEPS = 1000
LOOKAHEAD_FACTOR = 20  # further lookahead steps for each step that the run has taken


class DivergenceTest:
    """Track J from `start`, and confirm any large growth before reporting it.

    If `is_rise_conclusive`, J is a sum of exponentials in the step, hence convex, and one rise
    proves divergence. Otherwise the proof is `lookahead(state)`, which yields the run's own
    future states and ends only if the weights overflow.
    """

    def __init__(
        self,
        start: LinearState,
        is_rise_conclusive: bool,
        lookahead: Callable[[LinearState], Iterator[LinearState]],
    ) -> None:
        self._start = self._lowest = start
        self._is_rise_conclusive = is_rise_conclusive
        self._lookahead = lookahead
        self._cleared_step = start.step  # a lookahead found no overflow up to this step

    @property
    def first_rise_step(self) -> int:
        """The step after the one with the lowest J."""
        return self._lowest.step + 1

    def should_stop(self, state: LinearState) -> bool:
        """Record `state`. Return whether divergence is both visible and certain."""
        if state.loss <= self._lowest.loss:
            self._lowest = state
            return False
        is_visible = not state.loss <= GROWTH_FACTOR * self._reference_loss or (
            self._is_rise_conclusive and state.step - self._lowest.step >= RISING_STEPS
        )
        return is_visible and self.is_certain(state)

    def is_certain(self, state: LinearState) -> bool:
        """Whether J has risen by `state` and will grow without bound."""
        if self._is_rise_conclusive:
            return not state.loss <= self._lowest.loss * (1 + 1e-9) + 1e-20 * self._reference_loss
        if state.step <= self._cleared_step or state.loss <= self._reference_loss:
            return False
        step_count = state.step - self._start.step
        last_step = state.step + MIN_LOOKAHEAD_STEPS + LOOKAHEAD_FACTOR * step_count
        for future_state in self._lookahead(state):
            if (
                future_state.loss <= self._reference_loss
                or future_state.step >= last_step
                or is_deadline_exceeded()
            ):
                self._cleared_step = future_state.step
                return False
        return True

    @property
    def _reference_loss(self) -> float:
        """J at the start, or that of predicting the mean if it is larger."""
        return max(self._start.loss, self._start.problem.spread**2 / 2)
