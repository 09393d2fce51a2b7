"""The timelines of Fisher's lesson: gradient ascent, or named stages."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from fitscope.arrays import Floats
from fitscope.scene import CursorTimeline, EditedTrack, Moves, Timeline, make_stage_timeline, ticks
from fitscope.text import Message

from .projection import Keyframe, LabeledData, messages

# From the learner's drags and the current direction to the new direction.
type MoveHandler = Callable[[Moves, Floats], Floats]

# A rotation below `tol` is not visible.
ASCENT_PARAMS = {"solver": "gradient", "tol": 1e-3, "max_steps": 300}


def make_ascent_timeline(
    classes: LabeledData, start: Floats, apply_moves: MoveHandler
) -> CursorTimeline[Keyframe]:
    """Gradient ascent from `start`, which continues from each direction that the learner drags."""
    first = classes.setup.moments[0]
    start_edit = replace(first, moves={"start": (0.0, 0.0)})
    drags = [replace(first, at=m.at, moves=m.moves) for m in classes.setup.moments if m.moves]
    setup = replace(classes.setup, moments=[first, start_edit, *drags])

    def move_model(moves: Moves, state: Any) -> dict[str, Floats]:
        is_start = moves is start_edit.moves
        return {"coef": start[0] if is_start else apply_moves(moves, state.directions[0])}

    params = ASCENT_PARAMS | setup.controls.pick("within", "learning_rate")
    track = setup.run("fisher_lda", lambda _: params, move_model)
    run, steps = EditedTrack(setup, track), ticks([track])

    def get_keyframe(tick: int) -> Keyframe:
        cursor = run.get_cursor(track.index(steps[tick]))
        state = cursor.state
        if state is not track.last:
            name = "climb" if state.phase == "ascend" else "hand"
        elif track.outcome.status == "converged":
            name = "arrived" if classes.count == 2 else "arrived_many"
        else:
            name = "stopped"
        moves = cursor.moment.moves if state.phase == "edit" else {}
        return Keyframe(name, state.directions, {"fisher": classes.best_w}, moves, cursor)

    return CursorTimeline(
        Timeline(steps, 7),
        get_keyframe,
        lambda tick: Message("scene.step", step=steps[tick]),
        lambda tick: track.states[track.index(steps[tick])].phase,
        {"ascent": track},
    )


def make_direction_timeline(
    classes: LabeledData, start: Floats, apply_moves: MoveHandler
) -> CursorTimeline[Keyframe]:
    """The stages of the closed form, or simpler directions followed by Fisher's."""
    means = classes.compute_principal_axes(classes.scatter.weighted_offsets)[: classes.count - 1]
    best = classes.solution.last.directions
    if classes.setup.controls.view == "solve":
        stages = {"data": start, "means": means, "scatter": means, "direction": best, "cut": best}
    else:
        stages = {"features": start} if classes.data.d > 2 and classes.count > 2 else {}
        stages |= {"joining": means, "pca": classes.pca_axes, "fisher": best}
    moves = {moment.at: moment.moves for moment in classes.setup.moments if moment.moves}
    keyframes, references = [], dict[str, Floats]()
    for tick, (name, directions) in enumerate(stages.items()):
        directions = classes.orient_directions(directions)
        if name in ("joining", "pca", "fisher", "direction"):
            references = references | {"fisher" if name == "direction" else name: directions[0]}
        if tick in moves:
            name = "turned"
            directions = np.vstack([apply_moves(moves[tick], directions[0]), directions[1:]])
        elif (classes.count > 2 and name in ("direction", "cut")) or (
            max(classes.count, classes.data.d) > 2 and name in ("means", "joining")
        ):
            name = f"{name}_many"
        keyframes.append(Keyframe(name, directions, references, moves.get(tick, {})))
    timeline = make_stage_timeline(list(stages), messages.get_section("stages"), 0.5)
    return timeline.map_cursor(lambda stage: keyframes[stage.tick])
