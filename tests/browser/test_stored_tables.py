"""The list of stored tables, the ways to open a file, and the questions that the dialog asks."""

import json

from playwright.sync_api import expect

from tests.browser.pages import LessonPage, open_monitored_page, open_visitor_page
from tests.browser.test_own_data import (
    _PASTE,
    drop_file,
    get_status,
    press_button,
    request_export,
    use_table,
)

# The records and the localStorage entry of format 1, before tables had metadata.
_STORE_UNNAMED_TABLES = """async ([records, active]) => {
  localStorage.setItem("fitscope.table", JSON.stringify(active));
  const request = indexedDB.open("fitscope", 1);
  request.onupgradeneeded = () =>
    request.result.createObjectStore("tables", { keyPath: "id" }).createIndex("time", "time");
  await new Promise((resolve) => { request.onsuccess = resolve; });
  const transaction = request.result.transaction("tables", "readwrite");
  for (const record of records) transaction.objectStore("tables").put(record);
  await new Promise((resolve) => { transaction.oncomplete = resolve; });
  request.result.close();
}"""


def get_table_options(page):
    return page.locator("#source optgroup option")


def select_table(lesson, label):
    table_id = lesson.page.locator("#source select").select_option(label=label)[0]
    lesson.page.wait_for_function("(id) => shell.editor.state.options.id === id", arg=table_id)
    lesson.wait_until_drawn()


def make_csv(slope):
    return "\n".join(["a,b,y", *(f"{i * i},{i % 4},{slope * i}.5" for i in range(6))]).encode()


def test_tables_with_one_name_keep_their_columns_across_tabs_and_can_be_removed(page, server):
    lesson = LessonPage(page, "least-squares")
    drop_file(page, "marks.csv", make_csv(2))
    page.get_by_label("Horizontal axis").select_option("b")
    use_table(lesson)
    with open_monitored_page(page.context, server) as tab:
        other_lesson = LessonPage(tab, "overfitting")
        drop_file(page, "marks.csv", make_csv(3))
        use_table(lesson)
        expect(get_table_options(tab)).to_have_text(["marks.csv", "marks.csv (2)"])
        assert request_export(other_lesson, "table")["rows"][5] == [1, 10.5]
        select_table(other_lesson, "marks.csv (2)")
        assert request_export(other_lesson, "table")["rows"][5] == [25, 15.5]

        page.locator("#own-data").click()
        press_button(page, "Other data")
        press_button(page, "Remove marks.csv")
        expect(get_table_options(tab)).to_have_text(["marks.csv (2)"])
        press_button(page, "Undo")
        expect(get_table_options(tab)).to_have_text(["marks.csv", "marks.csv (2)"])


def test_tables_stored_without_metadata_are_listed_and_none_is_evicted(page):
    def make_record(index):
        columns = [{"name": name, "type": "number"} for name in (f"x{index}", "z", "y")]
        guesses = {"regression": {"features": [f"x{index}", "z"], "target": "y"}}
        rows = [[i, i * i, index * i] for i in range(4)]
        text = json.dumps({"format": 1, "columns": columns, "rows": rows, "guesses": guesses})
        return {"id": f"id-{index}", "time": index, "text": text}

    active = {"format": 1, "id": "id-19", "name": "last.csv", "chosen": True}
    active["columns"] = {"regression": {"features": ["z"], "target": "y"}}
    page.goto("/healthz")
    page.evaluate(_STORE_UNNAMED_TABLES, [[make_record(index) for index in range(20)], active])
    lesson = LessonPage(page, "least-squares")
    assert request_export(lesson, "table")["rows"][3] == [9, 57]
    drop_file(page, "new.csv", make_csv(2))
    use_table(lesson)
    page.reload()
    lesson.attach()
    expected = [*(f"x{index}, z, y" for index in range(19)), "last.csv", "new.csv"]
    expect(get_table_options(page)).to_have_text(expected)
    select_table(lesson, "x0, z, y")
    assert request_export(lesson, "table")["rows"][3] == [3, 0]


def test_content_decides_whether_a_file_is_an_experiment_or_a_table(page):
    lesson = LessonPage(page, "least-squares")
    state = lesson.read("editor.state") | {"preset": None, "source": "own_table"}

    def make_experiment(name, slope):
        columns = [{"name": column, "type": "number"} for column in "xy"]
        table = {"columns": columns, "rows": [[x, slope * x] for x in range(4)]}
        options = {"id": name, "name": name, "features": ["x"], "target": "y"}
        experiment = {"state": state | {"options": options}, "at": 0, "table": table}
        return json.dumps({"fitscope": "experiment", "format": 1} | experiment).encode()

    def make_upload(name, content):
        return {"name": name, "mimeType": "text/plain", "buffer": content}

    def open_in_dialog(content):
        page.locator("#own-data").click()
        page.locator("#table-dialog [type=file]").set_input_files(make_upload("a.csv", content))

    openers = {
        "chosen": open_in_dialog,
        "dropped": lambda content: drop_file(page, "b.txt", b"\xef\xbb\xbf" + content),
        "pasted": lambda content: page.evaluate(_PASTE, content.decode()),
    }
    for slope, (name, open_content) in enumerate(openers.items(), 1):
        open_content(make_experiment(name, slope))
        expect(page.locator("#source option:checked")).to_have_text(name)
        lesson.wait_until_drawn()
        assert request_export(lesson, "table")["rows"][3] == [3, 3 * slope]

    page.locator("#export-open").set_input_files(make_upload("table.json", make_csv(2)))
    use_table(lesson)
    expect(get_table_options(page)).to_have_text([*openers, "table.json"])
    drop_file(page, "cut.csv", make_experiment("cut", 9)[:-5])
    expect(page.locator("#table-dialog .problem")).to_contain_text("cut.csv is not a Fitscope")


def test_a_weak_guess_is_put_to_the_user_and_the_label_is_not_clustered(page):
    rows = [f"{i * 7 % 30}.5,{i % 3},{i * 11 % 30}.25,{i % 2},{i * i}.5,n{i}" for i in range(30)]
    lesson = LessonPage(page, "least-squares")
    drop_file(page, "survey.csv", "\n".join(["mass,site,width,smoker,cost,note", *rows]).encode())
    dialog = page.locator("#table-dialog")
    question = dialog.get_by_text("Which column do you want to predict?")
    expect(question).to_be_visible()
    expect(dialog.get_by_role("button", name="Use this table")).to_be_disabled()
    dialog.get_by_label("Target", exact=True).select_option("width")
    expect(question).to_be_hidden()
    use_table(lesson)
    assert request_export(lesson, "table")["rows"][1] == [7.5, 11.25]

    lesson.go_to_lesson("gaussian-discriminant")
    expect(question).to_be_visible()
    assert lesson.read("editor.state.source") != "own_table"
    dialog.get_by_label("Target", exact=True).select_option("site")
    use_table(lesson)
    assert request_export(lesson, "fitted")["classes"] == [0, 1, 2]

    lesson.go_to_lesson("k-means")
    features = lesson.read("editor.state.options.features")
    assert "site" not in features and {"mass", "width", "cost"} <= set(features)


def test_a_busy_server_is_retried_and_the_reading_can_be_overruled(browser, server):
    with open_visitor_page(browser, server, allowed=["503"]) as page:
        lesson = LessonPage(page, "least-squares")
        refused_urls = []

        def refuse_request(route):
            refused_urls.append(route.request.url)
            error = {"code": "server.busy", "field": "", "message": "Overloaded."}
            retry_after = "1" if len(refused_urls) > 5 else "0"
            route.fulfill(status=503, headers={"Retry-After": retry_after}, json=error)

        page.route("**/api/tables?*", refuse_request, times=6)
        content = "рост,y\n170,60\n180,75\n165,58\n".encode("cp1251")
        drop_file(page, "people.csv", content)
        expect(page.locator("#table-dialog .problem")).to_have_text("people.csv: Overloaded.")
        assert len(refused_urls) == 5
        drop_file(page, "people.csv", content)
        expect(page.get_by_text("Trying again in 1 second (1 of 4)")).to_be_visible()
        page.get_by_label("Text encoding").select_option("Cyrillic (Windows-1251)")
        expect(get_status(page)).to_have_text("3 rows · 1 feature")
        use_table(lesson)
        assert lesson.read("editor.state.options.features") == ["рост"]

        drop_file(page, "dates.csv", b"day,y\n01/02/2024,1\n01/03/2024,2\n01/04/2024,4\n")
        page.get_by_label("Dates", exact=True).select_option("Month first: 12/31")
        use_table(lesson)
        days = [row[0] for row in request_export(lesson, "table")["rows"]]
        assert [day - days[0] for day in days] == [0, 1, 2]
