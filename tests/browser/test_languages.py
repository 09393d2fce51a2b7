"""The browser's language, the switch and `?lang=`."""

import re

from playwright.sync_api import expect

from tests.browser.pages import LessonPage, open_visitor_page


def test_a_chinese_browser_gets_chinese_unless_the_address_says_otherwise(browser, server):
    with open_visitor_page(browser, server, locale="zh-CN") as page:
        page.goto("/")
        expect(page.get_by_role("heading", name="回归", exact=True)).to_be_visible()
        page.goto("/?lang=en")
        page.get_by_role("link", name="Join a room").click()
        expect(page.get_by_role("button", name="Join")).to_be_visible()
        page.goto("/join?lang=xx")
        expect(page.locator("html")).to_have_attribute("lang", "zh")


def test_the_switch_keeps_the_experiment_and_lasts_to_the_next_page(page):
    lesson = LessonPage(page, "k-means")
    lesson.set(k=3)
    lesson.press("Step")
    before = lesson.read("[editor.state, player.tick]")
    page.get_by_role("button", name="中文").click()
    page.get_by_role("button", name="播放", exact=True).wait_for()
    lesson.attach()
    assert lesson.read("[editor.state, player.tick]") == before
    expect(page.locator("[data-panel=data]")).to_contain_text("喷发时长")
    page.goto("/join")
    expect(page.get_by_role("heading", name="加入课堂")).to_be_visible()
    page.get_by_role("button", name="English").click()
    expect(page.get_by_role("heading", name="Join a room")).to_be_visible()


def test_built_in_categories_are_translated_and_can_still_be_picked(page):
    lesson = LessonPage(page, "naive-bayes", "?lang=zh")
    lesson.select_preset(
        lesson.read("editor.outline.presets.find((p) => p.state.source == 'commute').name")
    )
    page.get_by_role("button", name="阴", exact=True).click()
    lesson.wait_until_drawn()
    expect(page.get_by_role("button", name="阴", pressed=True)).to_be_visible()
    assert not re.search(
        "sun|cloud|rain|bike|bus", lesson.get_text("panels") + lesson.get_text("say")
    )
