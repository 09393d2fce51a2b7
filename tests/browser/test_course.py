"""Going from lesson to lesson within one page."""

from playwright.sync_api import expect

from tests.browser.pages import LessonPage, open_visitor_page

SHOWN = """[document.title, lessons.innerText, document.querySelector("main").innerText,
  [...document.querySelectorAll("#side input, #side select, #transport input")].map((e) => e.value),
  editor.state, editor.undoStack, player.position, presets.futureHidden,
  [...panelGrid.panels.keys()]]"""


def read_page_content(lesson):
    # What a screen reader is told follows a moment later.
    expect(lesson.page.locator("#speech")).to_contain_text(lesson.get_text("say"))
    return lesson.read(SHOWN)


def test_a_lesson_from_the_menu_is_the_same_as_one_that_is_loaded(page):
    slugs = ["norms", "gradient-descent", "naive-bayes", "k-means"]
    navigated, fresh = LessonPage(page, slugs[-1]), page.context.new_page()
    for slug in slugs:
        navigated.read("reveal.click(), player.step(1), editor.incrementSeed(), player.play()")
        navigated.go_to_lesson(slug)
        assert read_page_content(navigated) == read_page_content(LessonPage(fresh, slug))
        assert page.evaluate("shell.panelGrid.plots.length") == page.locator(".planes").count()
    assert navigated.count_pixels("data", "ink") + navigated.count_pixels("data", "muted") > 100


def test_back_returns_to_the_experiment_as_it_was_left(page):
    lesson = LessonPage(page, "k-means", "?lang=zh")
    lesson.set(k=5)
    lesson.read("pin.click(), player.step(2)")
    before = lesson.read("[editor.state, player.position]")
    expect(page.locator("#comparison")).to_be_visible()
    lesson.go_to_lesson("perceptron")
    assert "/lessons/perceptron?lang=zh" in page.url and "感知" in page.title()
    expect(page.locator("#comparison")).to_be_hidden()
    page.go_back()
    lesson.wait_for_lesson("k-means")
    assert lesson.read("[editor.state, player.position]") == before
    assert len(lesson.get_layers("data", "handle")) == 5
    page.go_forward()
    lesson.wait_for_lesson("perceptron")


def test_a_lesson_that_arrives_after_the_next_press_of_back_is_dropped(page):
    lesson, held = LessonPage(page, "k-means"), []
    for slug in ("perceptron", "norms"):
        lesson.go_to_lesson(slug)
    page.route("**/lessons/perceptron*", lambda route: held.append(route))
    with page.expect_request("**/lessons/perceptron*"):
        page.go_back()
    page.go_back()
    lesson.wait_for_lesson("k-means")
    with page.expect_event("requestfinished"):
        held[0].continue_()
    lesson.wait_until_drawn()
    assert (lesson.read("editor.state.lesson"), lesson.get_text("notice")) == ("k-means", "")


def test_presenting_goes_on_with_the_next_lessons_derivations(page):
    lesson = LessonPage(page, "k-means")
    page.locator("#present").click()
    expect(page.locator("#presenter")).to_be_visible()
    lesson.go_to_lesson("least-squares")
    titles = page.locator(".derivation summary").all_text_contents()
    assert page.locator("#presenter option").all_text_contents()[1:] == titles
    page.keyboard.press("d")
    page.keyboard.press("PageDown")
    expect(page.locator(".in-view li:visible")).to_have_count(2)


def test_the_code_is_that_of_the_lesson_on_show(page):
    lesson = LessonPage(page, "k-means")
    page.locator("#code summary").click()
    expect(page.locator("#listing")).to_contain_text("def assign_rows(")
    highlighted = page.locator("#listing .current")
    expect(highlighted).to_have_count(0)
    for function_name in ("assign_rows", "move_centroids"):
        lesson.press("Step")
        expect(highlighted.first).to_contain_text(f"def {function_name}(")
    lesson.go_to_lesson("perceptron")
    page.locator("#code summary").click()
    expect(page.locator("#listing")).to_contain_text("def correct_next_mistake(")
    assert "centroid" not in lesson.get_text("listing")


def test_without_the_server_the_lesson_stays_and_says_why(browser, server):
    with open_visitor_page(browser, server, ["Failed to load resource"]) as page:
        lesson = LessonPage(page, "k-means")
        page.route("**/{lessons,listings}/*", lambda route: route.abort())
        page.locator("#lessons").click()
        page.get_by_role("link", name="perceptron").click()
        expect(page.locator("#notice")).to_contain_text("did not open")
        assert "k-means" in page.url and lesson.get_layers("data", "points")
        page.locator("#code summary").click()
        expect(page.locator("#listing")).to_contain_text("out of reach")


def test_a_page_from_a_newer_release_is_loaded_whole(page, server):
    LessonPage(page, "k-means")

    def serve_upgraded_page(route):
        reply = route.fetch(url=f"{server}/lessons/perceptron")
        route.fulfill(response=reply, body=reply.text().replace("/static-", "/static-new"))

    page.route("**/lessons/perceptron*", serve_upgraded_page, times=1)
    page.locator("#lessons").click()
    with page.expect_event("load"):
        page.get_by_role("link", name="perceptron").click()
    assert LessonPage(page).read("editor.state.lesson") == "perceptron"
