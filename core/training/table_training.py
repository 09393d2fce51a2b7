"""Training on the columns of a table."""

from collections.abc import Sequence
from typing import Any

from fitscope.models.registry import find_model
from fitscope.tables.table import ColumnKey, Table

from .experiment import Training


def make_table_training(
    table: Table,
    experiment: dict[str, Any],
    features: Sequence[ColumnKey] | None,
    target: ColumnKey | None,
) -> Training:
    """Prepare `experiment` on these columns, with the notes of the table and of the selection."""
    task = find_model(experiment["model"]).resolve_task(experiment.get("params"))
    selection = table.select(features, target, task)
    training = Training(experiment | {"data": selection.data})
    training.notes[:0] = [*table.messages, *selection.notes]
    return training
