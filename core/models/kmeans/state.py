"""The state of a k-means run."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fitscope.arrays import Floats, Ints
from fitscope.engine.model import State

from .distances import Points, compute_cluster_sums, count_cluster_sizes

PackedLabels = NDArray[np.signedinteger[Any]]


class Refill(NamedTuple):
    """The empty `cluster` took row `point`."""

    cluster: int
    point: int


@dataclass(frozen=True, kw_only=True)
class KMeansState(State):
    points: Points = field(repr=False, compare=False)
    centers: Floats  # (k, d) in the units of `points`; `centroids` has them in the data's units
    # (n,) `labels` as int8 or int16, because a run stores many states.
    packed: PackedLabels = field(repr=False)
    sums: Floats = field(repr=False)  # (k, d) of each cluster's rows
    sizes: Ints  # (k,)
    next_phase: Literal["assign", "move", "visit", "end"]
    cursor: int = 0  # the next row to visit
    passes: int = 0  # over the data, the current one included
    distances: int = 0  # that the textbook algorithm has computed since the start
    changed: int = 0  # rows that have changed cluster in this pass
    refill_count: int = 0  # since the start

    # The events of this step.
    point: int | None = None  # the row visited, which went from `source` (−1: none) to `target`
    source: int | None = None
    target: int | None = None
    gain: float | None = None  # by how much a transfer lowered SSE
    refilled: tuple[Refill, ...] = ()

    @property
    def k(self) -> int:
        return len(self.centers)

    @property
    def centroids(self) -> Floats:
        return self.points.scaling.apply_inverse(self.centers)

    @property
    def labels(self) -> Ints:
        """(n,) each row's cluster, or −1 while it has none."""
        return self.packed.astype(np.intp)

    @property
    def completed_labels(self) -> Ints:
        """`labels`, with each row that has no cluster yet assigned to its nearest center."""
        labels = self.labels
        if self.sizes.sum() == self.points.n:
            return labels
        return np.where(labels < 0, self.points.find_nearest_centroids(self.centers), labels)

    @cached_property
    def cluster_sse(self) -> Floats:
        return self.points.compute_cluster_sse(self.centers, self.completed_labels)

    @property
    def loss(self) -> float:
        """SSE, in standard units if the data is standardized."""
        return float(self.cluster_sse.sum())

    @property
    def has_no_empty_cluster(self) -> bool:
        """Whether no cluster is empty."""
        return all(self.sizes.tolist())

    @property
    def means(self) -> Floats:
        """(k, d) each cluster's mean. An empty one keeps its center."""
        sizes = self.sizes[:, None]
        if self.has_no_empty_cluster:
            return self.sums / sizes
        return np.divide(self.sums, sizes, out=self.centers.copy(), where=sizes > 0)

    @property
    def is_centered(self) -> bool:
        """Whether every row has a cluster, and every center is the mean of some rows."""
        is_complete = self.has_no_empty_cluster and self.sizes.sum() == self.points.n
        return bool(is_complete and not np.count_nonzero(self.centers != self.means))

    def advance(self, phase: str, steps: int = 1, **changes: Any) -> KMeansState:
        """The state after `steps` more steps, with the events of this step cleared."""
        return self.replace(phase=phase, step=self.step + steps, **_NO_EVENTS | changes)


_NO_EVENTS = {"point": None, "source": None, "target": None, "gain": None, "refilled": ()}


def pack_labels(labels: Ints, k: int) -> PackedLabels:
    return labels.astype(np.int8 if k <= 127 else np.int16)


def compute_partition_fields(points: Points, labels: Ints, k: int) -> dict[str, Any]:
    """The fields of a state that are derived from `labels`."""
    sums = compute_cluster_sums(points.Z, labels, k)
    return {"packed": pack_labels(labels, k), "sums": sums, "sizes": count_cluster_sizes(labels, k)}


def make_state_from_partition(points: Points, labels: Ints, k: int) -> KMeansState:
    clusters = compute_partition_fields(points, labels, k)
    centers = clusters["sums"] / clusters["sizes"][:, None]
    return KMeansState(points=points, centers=centers, next_phase="assign", **clusters)


def make_state_from_centers(
    points: Points, centers: Floats, rows: list[int], is_online: bool
) -> KMeansState:
    """A state with no row assigned, except, if `is_online`, the `rows` selected as `centers`."""
    k = len(centers)
    labels, sizes = np.full(points.n, -1), np.zeros(k, dtype=np.intp)
    for cluster, row in enumerate(rows if is_online else []):
        # A duplicate center starts empty, so that it is refilled.
        if not (centers[:cluster] == centers[cluster]).all(axis=1).any():
            labels[row], sizes[cluster] = cluster, 1
    return KMeansState(
        points=points,
        centers=centers,
        packed=pack_labels(labels, k),
        sums=centers * sizes[:, None],
        sizes=sizes,
        next_phase="visit" if is_online else "assign",
    )
