"""Batch, stochastic and mini-batch gradient descent, for any loss, penalty and update rule."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from math import sqrt

import numpy as np

from fitscope.arrays import Floats, Ints
from fitscope.compiled import can_compile, run_kernel
from fitscope.engine.model import Outcome, StepBudget, Steps
from fitscope.numerics.kernel_ops import is_small_batch
from fitscope.numerics.optimizers import BETA, RULES, make_optimizer_state
from fitscope.numerics.seeded_random import draw_permutation
from fitscope.text import Message

from .convergence import ConvergenceTest
from .divergence import DivergenceTest
from .kernel import Context, Kernel, compute_gradient_norm, compute_rate, make_kernel
from .losses import SQUARED
from .params import LinearParams
from .penalties import soft_threshold
from .problem import Problem
from .state import LinearState

DECAY_STEPS = 100
MAX_GATHERED_ELEMENTS = (
    1 << 17
)  # elements copied into visiting order at once, to fit in the CPU cache
# Multiples of the weights' expected size.
OVERFLOW_FACTOR = 1e40  # no run goes past this
IRRECOVERABLE_FACTOR = 1e15  # at a constant rate, a run that will reach this has diverged


class Descent:
    def __init__(self, problem: Problem, params: LinearParams, seed: int) -> None:
        self.problem = problem
        self.objective = problem.objective
        self.params = params
        self.seed = seed
        self.n = n = problem.data.n
        self.batch_size = min(n, {"sgd": 1, "minibatch": params.batch_size}.get(params.solver, n))
        self.is_stochastic = self.batch_size < n
        self.steps_per_pass = -(-n // self.batch_size)
        self.rate = params.learning_rate or self.default_rate
        self.decay = (params.schedule == "decay") / max(DECAY_STEPS, self.steps_per_pass)
        self.has_fixed_step_length = params.optimizer in ("normalized", "adam")
        self._divergence: DivergenceTest | None = None  # of the latest call to `steps`

    @cached_property
    def default_rate(self) -> float:
        if self.params.optimizer in ("normalized", "adam"):
            # These rates are distances: 2% of an estimate of the distance to the optimum.
            target_rms = sqrt(np.square(self.objective.targets).mean()) or 1.0
            return 0.02 * target_rms / sqrt(self.objective.lipschitz)
        if not self.is_stochastic:
            return 1 / self.objective.lipschitz
        smallest_batch = self.n % self.batch_size or self.batch_size
        rate = 0.5 / self.objective.compute_batch_lipschitz(smallest_batch)
        return rate * (1 - BETA) if self.params.optimizer == "momentum" else rate

    def steps(
        self, start: LinearState, pace: StepBudget, compute_gap: Callable[[LinearState], float]
    ) -> Steps[LinearState]:
        state, tol, is_checked = start, self.params.tol, self._can_diverge
        convergence = ConvergenceTest(compute_gap, tol)
        lookahead = partial(self._look_ahead, start)
        self._divergence = divergence = DivergenceTest(start, self._is_rise_conclusive, lookahead)
        check_step = start.step + 1

        def count_steps_to_check(step: int) -> int:
            return min(pace(step), check_step - step)

        max_squared_norm = self._compute_max_squared_norm(start, OVERFLOW_FACTOR)
        for state in self._iterate(
            start, count_steps_to_check if is_checked else pace, max_squared_norm, convergence
        ):
            has_diverged = False
            if is_checked and state.step == check_step:
                has_diverged = divergence.should_stop(state)
                check_step += self._get_check_interval(state.step - start.step)
            yield state
            if has_diverged:
                break
            if state.position == 0 and tol:
                hint = self._compute_gradient_norm(
                    state, None if self.is_stochastic else state.gradient
                )
                if convergence.has_converged(state, hint):
                    return Outcome("converged", Message("linear.converged", count=state.step))
        return self._make_diverged_outcome(state, divergence.first_rise_step)

    def _iterate(
        self,
        state: LinearState,
        pace: StepBudget,
        max_squared_norm: float,
        convergence: ConvergenceTest | None = None,
    ) -> Iterator[LinearState]:
        """Yield a state at least every `pace(step)` updates, until ‖w̃‖² reaches its maximum."""
        n, batch_size, order = self.n, self.batch_size, None
        max_count = max(1, MAX_GATHERED_ELEMENTS // (self._rows_in_step * self.objective.shape[-1]))
        while True:
            count = min(pace(state.step), max_count)
            if self.is_stochastic:
                count = min(count, -((state.position - n) // batch_size))  # to the end of the pass
                if order is None or state.position == 0:
                    # The order depends on the seed and the pass alone, so no state holds it.
                    order = draw_permutation(n, [self.seed, state.passes])
            min_norm = (
                convergence.hint_threshold
                if convergence and count > 1 and not self.is_stochastic
                else 0.0
            )
            w, context, step_count, has_overflowed = self._run_kernel(
                state, order, count, max_squared_norm, min_norm
            )
            if (
                has_overflowed and step_count
            ):  # recompute the last weights that are within the bound
                w, context, _, _ = self._run_kernel(
                    state, order, step_count, max_squared_norm, min_norm
                )
            if step_count:
                state = self._make_next_state(state, step_count, order, w, context)
                yield state
            if has_overflowed:
                return

    def _look_ahead(self, start: LinearState, state: LinearState) -> Iterator[LinearState]:
        # A decaying rate becomes stable in the end, so only a real overflow rules out recovery.
        max_squared_norm = self._compute_max_squared_norm(
            start, OVERFLOW_FACTOR if self.decay else IRRECOVERABLE_FACTOR
        )
        return self._iterate(
            state, lambda step: min(1 + (step - state.step) // 2, 256), max_squared_norm
        )

    def _get_check_interval(self, step_count: int) -> int:
        """Steps until J is next computed. J reads every row, and a random batch only a few."""
        if not self.is_stochastic:
            return 1
        every_step_count = 1_000_000 // (self.n * self.objective.shape[-1])
        return 1 + step_count // min(max(every_step_count, 16), 1000)

    @np.errstate(all="ignore")  # the test against `max_squared_norm` detects an overflow
    def _run_kernel(
        self,
        state: LinearState,
        order: Ints | None,
        count: int,
        max_squared_norm: float,
        min_norm: float,
    ) -> tuple[Floats, Context, int, bool]:
        """Return the new weights, the kernel's buffers and its `Progress`. `state` is unchanged."""
        objective, shape = self.objective, self.objective.shape
        if order is None:
            X, y = self._all_rows
        else:
            rows = order[state.position : state.position + count * self.batch_size]
            X, y = objective.augmented.take(rows, 0), objective.targets.take(rows, -1)
        w, moments, l1_totals = state.weights.copy(), state.optimizer_state, state.l1_totals
        context = Context(
            X,
            y,
            self.batch_size,
            self.is_stochastic,
            objective.weight_penalty,
            self.rate,
            self.decay,
            state.step,
            state.update_count,
            max_squared_norm,
            self._gradient_units,
            min_norm,
            np.empty(shape),
            make_optimizer_state(shape) if moments is None else moments.copy(),
            np.zeros((2, *shape)) if l1_totals is None else l1_totals.copy(),
        )
        return w, context, *self._kernel(w, count, context)

    @cached_property
    def _all_rows(self) -> tuple[Floats, Floats]:
        X, y = self.objective.full_batch
        # NumPy multiplies a matrix of many rows twice as fast in column-major order.
        return X if is_small_batch(*X.shape) else np.asfortranarray(X), y

    @property
    def _rows_in_step(self) -> int:
        return self.batch_size if self.is_stochastic else len(self._all_rows[0])

    @cached_property
    def _kernel(self) -> Kernel:
        functions = self.objective.loss.residual, RULES[self.params.optimizer]
        if can_compile(*functions) and is_small_batch(self._rows_in_step, self.objective.shape[-1]):
            return partial(run_kernel, make_kernel(*functions))
        return make_kernel(*functions)

    def is_far_from_optimum(self, state: LinearState) -> bool:
        """Whether the gradient norm rules out convergence. It is not conclusive under L1."""
        if self.objective.penalty.l1:
            return False
        return self._compute_gradient_norm(state) > max(100 * self.params.tol, 1e-6)

    def get_step_limit_outcome(self, state: LinearState) -> Outcome:
        """The outcome of a run that reached `max_steps`, with the cause and a suggested rate."""
        values = {"count": state.step, "rate": self.rate, "stable": self.default_rate}
        if self._divergence and self._can_diverge and self._divergence.is_certain(state):
            return self._make_diverged_outcome(state, self._divergence.first_rise_step)
        if self.params.tol == 0:
            key = "run.max_steps"
        elif (
            self.is_stochastic
            and self.rate > 4 * self.default_rate
            and not self.has_fixed_step_length
        ):
            key = "linear.oscillating"
        elif self.is_stochastic:
            key = "linear.noisy" if self.decay else "linear.hovering"
        elif self._is_overshooting(state):
            key = "linear.fixed_length" if self.has_fixed_step_length else "linear.oscillating"
        else:
            key = "linear.slow" if self.params.standardize else "linear.slow_unscaled"
        return Outcome("max_steps", Message(key, **values))

    def _make_next_state(
        self, state: LinearState, step_count: int, order: Ints | None, w: Floats, context: Context
    ) -> LinearState:
        end = state.position + step_count * self.batch_size
        end = min(end, self.n) if self.is_stochastic else end
        return state.replace(
            step=state.step + step_count,
            phase="update",
            samples_seen=state.samples_seen + end - state.position,
            problem=self.problem,
            weights=w,
            exact_conditioned=None,
            gradient=context.gradient,
            batch=None
            if order is None
            else order[state.position + (step_count - 1) * self.batch_size : end],
            rate=compute_rate(state.step + step_count - 1, self.rate, self.decay),
            optimizer_state=context.optimizer_state,
            update_count=state.update_count + step_count,
            l1_totals=context.l1_totals,
            passes=state.passes + end // self.n,
            position=end % self.n,
        )

    @cached_property
    def _column_rms(self) -> Floats:
        X = self.objective.gram_rows
        rms: Floats = np.sqrt(
            np.einsum("ij,ij->j", X, X) / len(X) + self.objective.weight_penalty.l2
        )
        return np.where(rms > 0, rms, 1.0)

    @cached_property
    def _gradient_units(self) -> Floats:
        return self._column_rms * self.problem.spread * sqrt(self._column_rms.size)

    def _compute_gradient_norm(self, state: LinearState, gradient: Floats | None = None) -> float:
        gradient = self.objective.compute_gradient(state.weights) if gradient is None else gradient
        return compute_gradient_norm(
            gradient, state.weights, self.objective.weight_penalty, self._gradient_units
        )

    def _compute_max_squared_norm(self, start: LinearState, factor: float) -> float:
        """The ‖w̃‖² of weights `factor` times their expected size, capped to keep J finite."""
        max_abs_y = max(float(np.abs(self.objective.targets).max()), 1.0)
        norm = factor * max(max_abs_y / self._column_rms.max(), np.abs(start.weights).max())
        return min(float(norm), 1e153) ** 2

    @cached_property
    def _can_diverge(self) -> bool:
        """Steps of bounded length can oscillate, but cannot grow. Nor can those at a stable
        rate: 2/L, or 2(1 + β)/L with momentum, or four times the default on random batches."""
        is_unbounded = self.objective.loss is SQUARED or self.rate * self.objective.penalty.l2 > 2
        if not is_unbounded or self.has_fixed_step_length:
            return False
        if self.is_stochastic:
            return self.rate > 4 * self.default_rate
        beta = BETA if self.params.optimizer == "momentum" else 0.0
        return self.rate * self.objective.lipschitz > 2 * (1 + beta)

    @property
    def _has_exact_rate_limit(self) -> bool:
        """Whether this is plain batch descent on least squares at a constant rate."""
        is_constant_plain = self.params.optimizer == "plain" and not (
            self.is_stochastic or self.decay
        )
        return is_constant_plain and self.objective.loss is SQUARED

    @property
    def _is_rise_conclusive(self) -> bool:
        """L1 can set the unstable weights to 0, after which J falls again."""
        return self._has_exact_rate_limit and not self.objective.penalty.l1

    @np.errstate(over="ignore", invalid="ignore")
    def _is_next_loss_higher(self, state: LinearState) -> bool:
        next_weights = state.weights - self.rate * self.objective.compute_gradient(state.weights)
        next_weights = soft_threshold(next_weights, self.rate * self.objective.weight_penalty.l1)
        return not self.objective.compute_value(next_weights) <= state.loss * (1 + 1e-9)

    def _is_overshooting(self, state: LinearState) -> bool:
        """Whether the rate is too large: the gradient reversed, or the next step raises J."""
        if not self.has_fixed_step_length and self.rate * self.objective.lipschitz < 2 * (1 - 1e-9):
            return False
        if state.gradient is None:
            return False
        has_reversed = np.vdot(state.gradient, self.objective.compute_gradient(state.weights)) < 0
        return bool(
            has_reversed or (not self.has_fixed_step_length and self._is_next_loss_higher(state))
        )

    def _make_diverged_outcome(self, state: LinearState, first_rise_step: int) -> Outcome:
        message = Message(
            "linear.diverged_past_limit" if self._has_exact_rate_limit else "linear.diverged",
            count=max(state.step, first_rise_step),  # a step that overflows leaves no state
            rise=first_rise_step,
            rate=self.rate,
            stable=self.default_rate,
            limit=2 / self.objective.lipschitz,
        )
        return Outcome("diverged", message)
