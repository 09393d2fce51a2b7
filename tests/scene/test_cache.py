"""The cache behind `remembered`."""

import numpy as np

from fitscope.deadline import Deadline
from fitscope.scene import Field, cache, remembered
from tests.lessons.scenes import build_preset_scene, find_layers


def test_every_tick_of_a_sweep_is_cached_while_the_query_moves():
    fields = []
    for query_x in (0.1, 0.2):
        scene = build_preset_scene("norms", "nearest", {"qx": query_x})
        ticks = range(len(scene.timeline.at))
        fields.append([find_layers(scene, scene.frame(tick), "data", Field)[0] for tick in ticks])
    assert len(fields[0]) > 32
    assert all(before is after for before, after in zip(*fields, strict=True))


def test_the_cache_is_bounded_in_bytes_and_skips_a_result_after_the_deadline():
    computed_keys = []

    def get_array(key, byte_count):
        return remembered(key, lambda: computed_keys.append(key) or np.zeros(byte_count, np.uint8))

    for key in "abba":
        get_array(key, cache.MAX_CACHE_BYTES * 2 // 3)
    for key in "cc":
        get_array(key, cache.MAX_CACHE_BYTES + 1)
    with Deadline(0):
        get_array("d", 1)
    get_array("d", 1)
    assert "".join(computed_keys) == "abaccdd"
