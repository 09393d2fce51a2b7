"""The reply for a run whose current step outlasts the deadline, which is checked between steps."""

from collections.abc import Callable
from contextvars import ContextVar

from fitscope.engine.model import Outcome
from fitscope.text import Message
from fitscope.training.experiment import Training
from fitscope.training.result import Result

# Returns the reply for the job's latest state, or None. The watchdog thread calls it.
TimeoutFallback = Callable[[], object]

# Set only in a worker process. The current job appends to the list.
timeout_fallbacks: ContextVar[list[TimeoutFallback]] = ContextVar("timeout_fallbacks")


def register_timeout_fallback(training: Training, make_reply: Callable[[Result], object]) -> None:
    """If a step outlasts the deadline, reply with `make_reply` of the last completed state."""

    def make_timeout_reply() -> object:
        run = training.run
        if not hasattr(run, "state") or (hasattr(run, "outcome") and not run.edits):
            return None  # the run has not started, or has finished
        run.outcome = Outcome("timeout", Message("run.timeout", count=run.state.step))
        return make_reply(training.make_result())

    timeout_fallbacks.get([]).append(make_timeout_reply)
