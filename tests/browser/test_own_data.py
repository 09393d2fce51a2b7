"""A user's own table on a lesson page: dropped, pasted, typed, kept and linked."""

import io
import json
import random

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.browser.pages import PHONE, LessonPage, open_visitor_page
from tests.published import REFERENCE_DIRECTORY, load_case, needs_reference

_DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(bytes, (c) => c.charCodeAt(0))], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
_PASTE = """(text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const options = { clipboardData, bubbles: true, cancelable: true };
  document.activeElement.dispatchEvent(new ClipboardEvent("paste", options));
}"""


def drop_file(page, name, content=None):
    content = (REFERENCE_DIRECTORY / "wild" / name).read_bytes() if content is None else content
    page.evaluate(_DROP, [name, content.decode("latin-1")])


def press_button(page, name):
    page.locator("#table-dialog").get_by_role("button", name=name, exact=True).click()


def use_table(lesson):
    press_button(lesson.page, "Use this table")
    expect(lesson.page.locator("#table-dialog")).to_be_hidden()
    lesson.wait_until_drawn()


def request_export(lesson, what):
    return json.loads(lesson.read(f"player.client.requestExport('{what}', player.tick)")["text"])


def get_status(page):
    return page.locator("#table-dialog footer p")


def make_number_rows(count):
    draw = random.Random(0).random
    return "\n".join(["a,b", *(f"{draw():.5f},{draw():.5f}" for _ in range(count))]).encode()


@needs_reference
def test_auto_gives_the_books_quadratic_and_stays_loaded(page):
    lesson = LessonPage(page, "overfitting")
    drop_file(page, "Auto.csv")
    page.get_by_label("Target", exact=True).select_option("mpg")
    page.get_by_label("Horizontal axis").select_option("horsepower")
    expect(get_status(page)).to_have_text(
        "392 rows · 1 feature · 5 rows dropped for missing values"
    )
    use_table(lesson)
    lesson.set(held_out=0)
    lesson.press("Step")
    assert "5 rows of 397 were dropped" in lesson.get_text("notes")
    fitted, published = (
        request_export(lesson, "fitted"),
        load_case("islr_auto_quadratic")["published"],
    )
    assert fitted["intercept"] == pytest.approx(published["intercept"], abs=5e-5)
    assert fitted["coef"] == pytest.approx(published["coef"], abs=5e-5)
    assert "56.9001" in lesson.get_text("panels")

    lesson = LessonPage(page, "least-squares")
    assert page.locator("#source option:checked").text_content() == "Auto.csv"
    assert request_export(lesson, "fitted")["terms"] == ["horsepower"]
    page.locator("#source select").select_option(index=0)
    lesson.wait_until_drawn()
    assert "dropped" not in lesson.get_text("notes")
    page.locator("#source select").select_option(label="Auto.csv")
    expect(page.locator("#notes")).to_contain_text("5 rows of 397")


@needs_reference
def test_watermelons_give_the_books_product_and_wine_its_lasso_path(page):
    lesson = LessonPage(page, "naive-bayes")
    drop_file(page, "watermelon_3_gbk.csv")
    use_table(lesson)
    lesson.set(alpha=0, unbiased=True)
    lesson.seek(1)
    table = page.locator("#panels table", has_text="Posterior")
    cells = [table.locator("tr", has_text=label).locator("td").nth(-2) for label in "否是"]
    products = [float(cell.text_content().replace("−", "-")) for cell in cells]
    assert products == pytest.approx(
        load_case("watermelon_mixed_nb")["published"]["joint"], rel=0.01
    )

    lesson = LessonPage(page, "regularization")
    drop_file(page, "winequality-red.csv")
    use_table(lesson)
    lesson.seek(0.8)
    fitted = request_export(lesson, "fitted")
    left = {term for term, weight in zip(fitted["terms"], fitted["coef"], strict=True) if weight}
    assert len(fitted["terms"]) == 11
    assert {"alcohol", "volatile acidity"} <= left <= {"alcohol", "volatile acidity", "sulphates"}


def test_a_large_table_is_sent_once_and_a_link_without_it_loses_nothing(page, browser, server):
    sent = []
    page.on("websocket", lambda socket: socket.on("framesent", lambda text: sent.append(text)))
    lesson, content = LessonPage(page, "k-means"), make_number_rows(40_000)
    drop_file(page, "many.csv", content)
    use_table(lesson)
    assert "of the 40000 rows are drawn" in lesson.get_text("notes")
    lesson.set(k=4)
    parts = [text for text in sent if '"type":"table"' in text]
    assert len(parts) == 2 and max(len(text) for text in sent if text not in parts) < 2000
    lesson.read("player.client.socket.socket.close()")
    page.wait_for_event("websocket")
    lesson.set(k=5)
    assert sum('"type":"table"' in text for text in sent) == 4
    centroids = request_export(lesson, "fitted")["centroids"]
    page.wait_for_timeout(300)  # for the address
    page.reload()
    lesson.attach()
    assert request_export(lesson, "fitted")["centroids"] == centroids

    with open_visitor_page(browser, server) as other:
        other.goto(page.url)
        guest = LessonPage(other)
        assert "“many.csv”, which is too large for a link" in guest.get_text("panels")
        drop_file(other, "renamed.csv", content)
        expect(other.locator("#notes")).to_contain_text("40000 rows")
        assert request_export(guest, "fitted")["centroids"] == centroids


def test_pasted_cells_travel_in_the_link_and_their_names_stay_text(page, browser, server):
    lesson, name = LessonPage(page, "gaussian-discriminant"), "<b>a</b><img src=x>"
    rows = [f"{i % 5}\t{i * i % 7}\t{'uvw'[i % 3]}" for i in range(18)]
    page.evaluate(_PASTE, "\n".join([f"{name}\tb\tkind", *rows]))
    page.get_by_label("Positive class").select_option("u")
    page.get_by_label("Against the rest").check()
    assert page.locator("#table-dialog img").count() == 0
    use_table(lesson)
    page.wait_for_timeout(300)  # for the address
    with open_visitor_page(browser, server) as other:
        other.goto(page.url)
        guest = LessonPage(other)
        assert request_export(guest, "fitted")["classes"] == ["≠ u", "u"]
        assert name in guest.get_text("panels")
        assert other.locator("#source option:checked").text_content() == "Pasted cells"
        error_message = guest.read(
            "player.client.requestExport('fitted', 0, 'x').catch((e) => e.message)"
        )
        assert "'x'" in error_message


def test_doubts_about_a_file_can_be_settled(browser, server):
    with open_visitor_page(browser, server, allowed=["422"]) as page:
        lesson = LessonPage(page, "least-squares")
        drop_file(page, "paper.pdf", b"%PDF-1.7")
        expect(page.locator("#table-dialog .problem")).to_contain_text("This is a PDF document")
        drop_file(page, "prices.csv", b"x;y\n1;1,234\n2;2,345\n4;3,456\n")
        expect(page.locator("#table-dialog .notes")).to_contain_text("ambiguous")
        page.get_by_label("Decimal mark").select_option("Comma: 1.234,5")
        expect(get_status(page)).to_have_text("3 rows · 1 feature")
        use_table(lesson)
        assert request_export(lesson, "table")["rows"] == [[1, 1.234], [2, 2.345], [4, 3.456]]

        book, content = openpyxl.Workbook(), io.BytesIO()
        for sheet, count in ((book.active, 3), (book.create_sheet("Later"), 4)):
            for row in [["x", "y"], *([i * i, i] for i in range(count))]:
                sheet.append(row)
        book.save(content)
        drop_file(page, "book.xlsx", content.getvalue())
        page.get_by_label("Sheet", exact=True).select_option("Later")
        expect(get_status(page)).to_have_text("4 rows · 1 feature")
        page.get_by_label("First row").select_option("Data")
        expect(page.locator("#table-dialog figcaption")).to_contain_text("of 5 rows")


def test_an_exercise_is_typed_with_undo_and_redo_on_a_phone(browser, server):
    with open_visitor_page(browser, server, **PHONE) as page:
        lesson = LessonPage(page, "naive-bayes")
        page.locator("#own-data").tap()
        press_button(page, "Empty sheet")
        rows = [[1, "S", -1], [1, "M", -1], [9, "X", 9], [2, "M", 1], [2, "S", -1], [3, "L", 1]]
        for row in rows:
            for cell, key in zip(row, ("Tab", "Tab", "Enter"), strict=True):
                page.keyboard.insert_text(str(cell))
                page.keyboard.press(key)
        dialog = page.locator("#table-dialog")
        for name, count in (("Delete row 3", 6), ("Undo", 7), ("Redo", 6)):
            dialog.get_by_role("button", name=name).tap()
            expect(get_status(page)).to_contain_text(f"of {count}")
        press_button(page, "Next: choose columns")
        page.get_by_label("Type of x1").select_option("Text")
        use_table(lesson)
        lesson.seek(1)
        tables = request_export(lesson, "fitted")["tables"]
        assert [table["values"] for table in tables] == [["1", "2", "3"], ["L", "M", "S"]]
        assert tables[1]["counts"] == [[0, 1, 2], [1, 1, 0]]


def test_the_rows_on_show_can_be_edited_and_the_table_removed(page):
    lesson = LessonPage(page, "k-means")
    rows = request_export(lesson, "table")["rows"]
    page.locator("#own-data").press("Enter")
    press_button(page, "Start from the rows on show")
    page.get_by_label("Row 2, column 1", exact=True).fill("oops")
    press_button(page, "Next: choose columns")
    expect(get_status(page)).to_contain_text("Row 2 holds “oops”")
    press_button(page, "Edit cells")
    page.get_by_label("Row 2, column 1", exact=True).focus()
    page.evaluate(_PASTE, "2.5\t60\n")
    for key in ("ArrowDown", "Alt+Delete", "Alt+Delete", "Control+z", "Control+Enter"):
        page.keyboard.press(key)
    use_table(lesson)
    assert request_export(lesson, "table")["rows"] == [rows[0], [2.5, 60], *rows[3:]]
    page.locator("#own-data").click()
    press_button(page, "Remove")
    expect(page.locator("#source optgroup")).to_have_count(0)
    assert request_export(LessonPage(page, "k-means"), "table")["rows"] == rows
