"""Labels for a run that has stopped, so that its last values are not read as current."""

from fitscope.engine.model import Outcome
from fitscope.scene import Text
from fitscope.text import Message


def describe_stop(outcome: Outcome, step: int) -> Message:
    """For a chart: the status, and for a divergence the `step` of the run's last state."""
    if outcome.status == "diverged":
        return Message("controls.run_status.diverged_at", step=step)
    return Message(f"controls.run_status.{outcome.status}")


def append_status(label: Text, status: Text) -> Message:
    return Message("controls.run_status.labeled", label=label, status=status)


def append_stop(label: Text, outcome: Outcome | None) -> Text:
    """`label`, followed by the status of `outcome` unless that is None."""
    if outcome is None:
        return label
    return append_status(label, Message(f"controls.run_status.{outcome.status}"))


def describe_divergent(label: Text) -> Message:
    """The legend entry of a run that diverges. A legend is the same in every frame."""
    return append_status(label, Message("controls.run_status.diverges"))
