"""Dragging and placing centroids."""

import pytest

from tests.browser.pages import LessonPage


def get_centroids(lesson):
    return [handle["xy"] for handle in lesson.get_layers("data", "handle")]


def read_picture(lesson):
    return (
        get_centroids(lesson),
        lesson.get_layers("data", "points")[0]["groups"],
        lesson.get_text("stats"),
    )


def test_a_run_goes_on_from_a_dragged_centroid_and_earlier_frames_stay(page):
    lesson = LessonPage(page, "k-means")
    before = []
    for _ in range(4):
        before.append(read_picture(lesson))
        lesson.press("Step")
    first, second = get_centroids(lesson)
    lesson.drag("data", first, (1.5, 45))
    dropped = get_centroids(lesson)
    assert dropped == [pytest.approx((1.5, 45), rel=0.03), second]
    assert lesson.count_pixels("data", "series-0", dropped[0]) > 50

    lesson.press("Step")
    assert get_centroids(lesson) == dropped and lesson.get_text("say").startswith("Assign")
    lesson.seek(1)
    # Left alone, the first centroid ends among the long eruptions.
    assert get_centroids(lesson)[0] == pytest.approx((2.05, 54.6), rel=0.01)
    assert lesson.get_text("say").startswith("Converged")

    for tick in reversed(range(4)):
        lesson.seek(tick / lesson.read("player.lastTick"))
        assert read_picture(lesson) == before[tick]


def test_the_place_tool_sets_the_start(page):
    lesson = LessonPage(page, "k-means")
    page.get_by_text("Place", exact=True).click()
    points = [(3, 95), (5.5, 70)]
    for point in points:
        lesson.click("data", point)
    assert get_centroids(lesson) == [pytest.approx(point, rel=0.02) for point in points]
    assert set(lesson.get_layers("data", "points")[0]["groups"]) == {-1}


def test_a_point_added_while_paused_keeps_the_start(page):
    lesson = LessonPage(page, "k-means")
    lesson.select_preset("stuck")
    start = get_centroids(lesson)
    page.get_by_text("Add", exact=True).click()
    lesson.click("data", (0.5, 0.5))
    assert len(lesson.get_layers("data", "points")[0]["groups"]) == 151
    assert get_centroids(lesson) == start
