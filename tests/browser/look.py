"""Saves screenshots of a lesson's presets, to look at. Run as `python -m tests.browser.look`."""

import argparse
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.pages import PHONE, LessonPage, open_visitor_page
from tests.conftest import launch_chromium
from tests.serving import run_server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slug")
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("presets", nargs="*", help="default: all")
    parser.add_argument("--at", type=float, nargs="+", default=[0.5], help="shares of the timeline")
    parser.add_argument("--phone", action="store_true")
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--lang", default="en")
    arguments = parser.parse_args()
    options = (PHONE if arguments.phone else {}) | {
        "color_scheme": "dark" if arguments.dark else "light"
    }
    with (
        run_server() as server,
        sync_playwright() as playwright,
        open_visitor_page(launch_chromium(playwright), server.url, **options) as page,
    ):
        lesson = LessonPage(page, arguments.slug, f"?lang={arguments.lang}")
        for preset in arguments.presets or lesson.read("editor.outline.presets.map((p) => p.name)"):
            lesson.select_preset(preset)
            for share in arguments.at:
                lesson.seek(share)
                path = arguments.output_directory / f"{arguments.slug}-{preset}-{share}.png"
                page.screenshot(path=path, full_page=arguments.phone)
                print(path)


if __name__ == "__main__":
    main()
