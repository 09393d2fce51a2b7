"""A pinned run beside the live one."""

from tests.browser.pages import LessonPage


def read_comparison(page):
    """{label: [pinned, live]}"""
    page.locator("#comparison td span").first.wait_for()
    rows = page.locator("#comparison tbody tr").all()
    return {
        label: cells for label, *cells in (row.locator("span").all_text_contents() for row in rows)
    }


def test_a_pinned_run_stays_as_a_ghost_beside_the_next(page):
    lesson = LessonPage(page, "k-means")
    lesson.seek(1)
    pinned = [handle["xy"] for handle in lesson.get_layers("data", "handle")]
    lesson.press("Pin")
    read_comparison(page)
    lesson.set(k=3)
    lesson.seek(1)
    ghosts = "panelGrid.panels.get('data').pinnedLayers.filter((l) => l.name).map((l) => [...l.xy])"
    page.wait_for_function(f"(xy) => String(shell.{ghosts}) === String(xy)", arg=pinned)
    lesson.wait_until_drawn()
    rows = read_comparison(page)
    assert ["2", "3"] in rows.values()
    assert float(rows["SSE"][0]) > float(rows["SSE"][1])
    lesson.read("editor.open(editor.outline.presets[0].state), editor.moveModel('0', [2, 60])")
    lesson.wait_until_drawn()
    assert read_comparison(page)["Centroid 1 at the start"] == ["(2, 88)", "(2, 60)"]
    lesson.press("Pin")
    assert lesson.read(ghosts) == []


def test_a_pinned_threshold_is_held_beside_another(page):
    lesson = LessonPage(page, "precision-recall")
    statistics = {}
    for threshold in (0.5, 0.2):
        lesson.read(f"editor.seekValue({threshold})")
        lesson.wait_until_drawn()
        statistics[threshold] = dict(lesson.read("player.frame.stats"))
        if threshold == 0.5:
            lesson.press("Pin")
            read_comparison(page)
    rows = read_comparison(page)
    assert rows.pop("Timeline") == ["Threshold 0.5", "Threshold 0.2"]
    assert rows == {name: [value, statistics[0.2][name]] for name, value in statistics[0.5].items()}
    assert rows["Recall"][0] != rows["Recall"][1]
    page.get_by_role("switch", name="Hold").uncheck()
    page.wait_for_function("() => !comparison.textContent.includes('Timeline')")


def test_a_changed_start_and_a_changed_target_are_listed(page):
    lesson = LessonPage(page, "gradient-descent")
    table = {
        "columns": [{"name": name, "type": "number"} for name in ("x", "mass", "age")],
        "rows": [[1, 2, 9], [2, 3, 7], [3, 5, 8], [4, 4, 1]],
    }
    options = {"id": "a", "name": "a.csv", "features": ["x"], "target": "mass", "table": table}
    open_table = (
        """(options) => shell.editor.open({...shell.editor.state, source: "own_table", options})"""
    )
    page.evaluate(open_table, options)
    lesson.set(start_w=1, start_b=2)
    lesson.press("Pin")
    read_comparison(page)
    page.evaluate(open_table, options | {"target": "age"})
    lesson.set(start_w=-1, start_b=0.5)
    rows = read_comparison(page)
    assert rows["Target"] == ["mass", "age"]
    assert rows["The starting weights"] == ["(1, 2)", "(−1, 0.5)"]
    assert "Features" not in rows
    assert lesson.read("panelGrid.plots.flatMap((plot) => plot.pinnedLayers)") == []


def test_a_change_straight_after_pinning_leaves_the_pinned_run_alone(page):
    lesson = LessonPage(page, "k-means")
    deferred_requests = []
    page.route("**/export/pin.js", lambda route: deferred_requests.append(route))
    with page.expect_request("**/export/pin.js"):
        page.locator("#pin").click()
    lesson.set(k=5)
    lesson.press("Step")
    deferred_requests[0].continue_()
    # Old Faithful has 272 rows, and an assignment measures each against every centroid.
    assert read_comparison(page)["Distances"] == [str(272 * 2), str(272 * 5)]
