"""Restarts: run a model from several initializations, and keep the run that ends best."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from fitscope.deadline import is_deadline_exceeded

from .driver import Run, sample_every_step, sample_final_step
from .model import Model, State, StepBudget

# Given every state of a run and the best final state so far, returns the run's final state,
# or None to abandon the run.
type Pruner[S: State] = Callable[[Iterator[S], S], S | None]


class Restart[S: State](NamedTuple):
    """One completed run. A model starts from `initial_state`, so that its steps can be shown."""

    restart_index: int
    initial_state: S
    final_state: S

    def is_replay_skippable(self, state: S, step_budget: StepBudget) -> bool:
        """Whether `state` starts this run and no intermediate state was requested."""
        return state is self.initial_state and self.final_state.step <= step_budget(0)


def find_best_restart[S: State](
    candidates: Iterable[Model[Any, S]],
    is_better: Callable[[S, S], bool],
    pruner: Pruner[S] | None = None,
) -> Restart[S]:
    """Run the `candidates`, each a model with one initialization, until the deadline.

    A run replaces the best so far if `is_better(its final state, the best final state)`.
    """
    best: Restart[S] | None = None
    for index, model in enumerate(candidates):
        states = Run(model).iterate_states(
            sample_every_step if best and pruner else sample_final_step
        )
        initial = next(states)
        states = chain([initial], states)
        final = pruner(states, best.final_state) if best and pruner else deque(states, 1)[0]
        if final and (not best or is_better(final, best.final_state)):
            best = Restart(index, initial, final)
        if is_deadline_exceeded():
            break
    assert best is not None, "`candidates` is empty"
    return best
