"""The sentences about runs that have diverged or reached the end of the timeline."""

from math import dist
from operator import attrgetter
from typing import Literal

import numpy as np

from fitscope.scene import Text
from fitscope.text import format_number

from .comparison import ComparisonCursor
from .landscapes import is_near
from .runs import RunCursor
from .settings import messages

# Fractions of J − J* at the default start.
ROUNDING_EXCESS, ARRIVED_EXCESS, FAR_EXCESS = 1e-13, 1e-6, 0.1
NEAR_DISTANCE = 0.03  # of that from the default start to the optimum: the markers then overlap

type Proximity = Literal["arrived", "near", "far", "unknown"]


def get_diverged_runs(cursor: ComparisonCursor) -> list[RunCursor]:
    """The latest divergence comes first; of simultaneous ones, the selected run's."""
    runs = [cursor.runs[name] for name, stop in cursor.stops.items() if stop.status == "diverged"]
    return sorted(runs, key=lambda r: (-r.run.positions[r.index], r is not cursor.selected))


def list_diverged_runs(runs: list[RunCursor], key: str) -> list[Text]:
    return [messages(f"diverged.{key}", names=[item.label for item in runs])] if runs else []


def explain_divergence(subject: RunCursor, diverged: list[RunCursor]) -> list[Text]:
    explanation = messages(
        "diverged.past_limit" if subject.has_rate_limit else "diverged.overshoot",
        name=subject.label,
        step=subject.state.step,
        limit=subject.rate_limit,
        stable=subject.model.descent.default_rate,
    )
    return [explanation, *list_diverged_runs([r for r in diverged if r is not subject], "also")]


def describe_end(cursor: ComparisonCursor) -> list[Text]:
    diverged = get_diverged_runs(cursor)
    others = [item for item in cursor.runs.values() if item not in diverged]
    verdict = _judge_runs(cursor, others) if others else []
    return explain_divergence(diverged[0], diverged) + verdict[:1] if diverged else verdict


def _judge_runs(cursor: ComparisonCursor, runs: list[RunCursor]) -> list[Text]:
    """The verdict on `runs`, none of which has diverged, and then any remark."""
    landscape, initial_excess = cursor.landscape, cursor.comparison.initial_excess
    best, worst = min(runs, key=attrgetter("loss")), max(runs, key=attrgetter("loss"))
    # J can grow a long way in a run that is not certain to diverge.
    if (
        worst.loss - landscape.min_loss > 3 * initial_excess
        and worst.loss > worst.segment_losses[0]
    ):
        stable_rate = worst.model.descent.default_rate
        return [messages("end.grown", name=worst.label, loss=worst.loss, stable=stable_rate)]
    local_minimum_remark: list[Text] = [
        messages("end.stuck", name=item.label, w=item.weights.item(0))
        for item in runs
        if any(is_near(item.weights, minimum) for minimum in landscape.minima[1:])
    ]
    remarks = local_minimum_remark[:1]
    if landscape.minima and not remarks:
        remarks = [messages("end.least", least=landscape.min_loss)]
    loss, excess = best.loss, best.loss - landscape.min_loss
    if len(cursor.runs) > 1:
        arrived = [item.label for item in runs if _get_proximity(cursor, item) == "arrived"]
        if len(arrived) > 1:
            return [messages("end.level", names=arrived), *remarks]
        lowest = [item.label for item in runs if item.loss <= loss * (1 + 1e-12)]
        return [messages("end.lowest", name=lowest, count=len(lowest), loss=loss), *remarks]
    if local_minimum_remark:
        return remarks
    proximity = _get_proximity(cursor, best)
    if proximity == "arrived":
        return [messages("end.arrived", loss=loss)]
    # Far from the optimum and near its lowest J so far, a run is slow rather than noisy.
    is_slow = excess > FAR_EXCESS * initial_excess and loss <= np.quantile(best.segment_losses, 0.1)
    if best.model.descent.is_stochastic and not is_slow:
        return [messages("end.noisy", loss=loss), *remarks]
    if proximity == "near":
        return [messages("end.near", loss=loss, excess=format_number(excess, 2))]
    return [messages("end.short" if proximity == "far" else "end.unfinished", loss=loss), *remarks]


def _get_proximity(cursor: ComparisonCursor, run: RunCursor) -> Proximity:
    """How near `run` is to the optimum, relative to the default start. Both J and the weights
    count: with an ill-conditioned Hessian, J is almost minimal far from the optimum."""
    landscape, start = cursor.landscape, cursor.comparison.default_start
    if not landscape.minima:
        return "unknown"
    optimum = landscape.minima[0]
    start_excess = float(landscape.model.objective.compute_value(start) - landscape.min_loss) or 1.0
    excess = (run.loss - landscape.min_loss) / start_excess
    is_close = dist(run.weights, optimum) / (dist(start, optimum) or 1.0) <= NEAR_DISTANCE
    # Collinear features have many optima, and then only J is informative.
    if excess <= ROUNDING_EXCESS or (excess <= ARRIVED_EXCESS and is_close):
        return "arrived"
    return "near" if is_close and excess <= FAR_EXCESS else "far"
