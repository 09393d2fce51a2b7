"""A run as batches of socket messages. Any process can replay it up to any frame."""

from collections.abc import Iterator
from itertools import islice
from time import perf_counter
from typing import Any, NamedTuple

from fitscope.app.common.json_codec import dump_json, parse_json
from fitscope.app.execution.timeout_fallback import register_timeout_fallback
from fitscope.errors import validate
from fitscope.training.experiment import EditSpec, Experiment, Training
from fitscope.training.result import Result

from .tasks import to_reply

SLICE_SECONDS = 0.005
BATCH_BYTES = 64_000


class RunSpec(NamedTuple):
    """An experiment as it was sent, and the edits that came after it."""

    body: bytes
    edits: tuple[EditSpec, ...] = ()

    def append_edit(self, edit: EditSpec) -> RunSpec:
        """Return the spec with `edit` appended, and without the edits at later steps."""
        return RunSpec(self.body, (*(e for e in self.edits if e.step <= edit.step), edit))

    def parse_experiment(self) -> Experiment:
        experiment = validate(Experiment, parse_json(self.body))
        if not self.edits:
            return experiment
        earlier_edits = [edit for edit in experiment.edits if edit.step <= self.edits[0].step]
        return validate(Experiment, dict(experiment) | {"edits": [*earlier_edits, *self.edits]})


class Batch(NamedTuple):
    messages: list[str]
    frame_count: int
    seconds: float
    is_last: bool


class Replay:
    """The frames from the latest edit of `spec` onward, without the first `skip_count`."""

    def __init__(self, spec: RunSpec, skip_count: int = 0) -> None:
        self._training = Training(spec.parse_experiment())
        edit_count = len(self._training.experiment.edits) if spec.edits else 0
        self._frames = self._iterate_frames_from_edit(edit_count)
        for _ in islice(self._frames, skip_count):
            pass
        # With one frame of lookahead, the end message needs no flow-control credit.
        self._next_frame = next(self._frames, None)

    def compute_batch(self, max_frames: float) -> Batch:
        """Return at most `max_frames` frames, followed by the end message if the run is over."""
        start, size = perf_counter(), 0
        register_timeout_fallback(
            self._training,
            lambda result: Batch([_make_end_message(result).decode()], 0, 0, is_last=True),
        )
        frames: list[bytes] = []
        while self._next_frame and len(frames) < max_frames and size < BATCH_BYTES:
            frames.append(dump_json(self._next_frame))
            size += len(frames[-1])
            self._next_frame = next(self._frames, None)
            if perf_counter() - start > SLICE_SECONDS:
                break
        messages = [b'{"type":"frames","frames":[%b]}' % b",".join(frames)] if frames else []
        if not self._next_frame:
            messages.append(_make_end_message(self._training.make_result()))
        texts = [message.decode() for message in messages]
        return Batch(texts, len(frames), perf_counter() - start, is_last=not self._next_frame)

    def _iterate_frames_from_edit(self, count: int) -> Iterator[dict[str, Any]]:
        for frame in self._training.iterate_frames():
            count -= frame["phase"] == "edit"
            if count <= 0:
                yield frame


def _make_end_message(result: Result) -> bytes:
    return dump_json({"type": "end", **to_reply(result)})


# A worker process serves one stream at a time, and keeps it here between calls.
_worker_replay: list[Replay] = []


def start_worker_replay(spec: RunSpec, skip_count: int) -> None:
    _worker_replay.clear()
    _worker_replay.append(Replay(spec, skip_count))


def compute_worker_batch(max_frames: float) -> Batch:
    batch = _worker_replay[0].compute_batch(max_frames)
    if batch.is_last:
        _worker_replay.clear()
    return batch
