"""A run as the nearest scikit-learn script, with a comment wherever the two differ."""

from fitscope.models.registry import find_sklearn_writer
from fitscope.scene import Snapshot
from fitscope.text import Message

from .experiment_spec import dump_rows, get_scored_rows, make_class_notes
from .scripts import format_comments, format_list_assignment
from .sklearn_estimators import Script


def make_sklearn_script(snapshot: Snapshot, language: str) -> str:
    model = snapshot.model
    scored_rows = get_scored_rows(snapshot, as_text=False)
    script = Script(
        notes=[*snapshot.notes, *make_class_notes(model.data)], subsets=list(scored_rows)
    )
    if model is not snapshot.track.models[0]:
        script.notes.append(Message("scripts.edited"))
    if write_script := find_sklearn_writer(model.name):
        write_script(script, snapshot)
    else:
        script.note_difference("no_equivalent", name=model.name)
    rows = dump_rows(model.data, model.task, as_text=False)
    data_lines = [
        f"features = {rows['features']!r}",
        format_list_assignment("X", rows["X"]),
        "X = np.array(X, float)",
    ]
    if "y" in rows:
        data_lines += [format_list_assignment("y", rows["y"]), "y = np.array(y)"]
    for subset, part in scored_rows.items():
        data_lines += [
            format_list_assignment(f"X_{subset}", part["X"]),
            f"X_{subset} = np.array(X_{subset}, float)",
        ]
        data_lines.append(format_list_assignment(f"y_{subset}", part["y"]))
    imports = [
        f"from sklearn.{module} import {', '.join(sorted(names))}"
        for module, names in sorted(script.imports.items())
    ]
    version_comment = format_comments([Message("own_data.script.version")], language)
    fit_lines = [*format_comments(script.notes, language), *script.lines]
    return "\n".join(
        [*version_comment, "import numpy as np", *imports, "", *data_lines, "", *fit_lines, ""]
    )
