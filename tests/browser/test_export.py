"""Taking results away from the page."""

import io
import json

import numpy as np
from PIL import Image

from tests.browser.pages import LessonPage

SERIES_1 = (0xD3, 0x6A, 0x00)


def download_export(page, item):
    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name=item).click()
    return download.value.path()


def test_the_picture_holds_the_moving_marks_and_the_axes_in_their_places(page):
    lesson = LessonPage(page, "k-means")
    lesson.seek(1)
    picture = Image.open(download_export(page, "Picture (PNG)")).convert("RGB")
    assert picture.width >= 1920
    stage = page.locator("#panels").bounding_box()
    scale = picture.width / (stage["width"] + 16)
    x, y = lesson.get_pixel("data", lesson.get_layers("data", "handle")[1]["xy"])
    assert (
        picture.getpixel(((x - stage["x"] + 8) * scale, (y - stage["y"] + 8) * scale)) == SERIES_1
    )
    screen = Image.open(io.BytesIO(page.locator("#panels").screenshot())).convert("L")
    box = [8 * scale, 8 * scale, (8 + stage["width"]) * scale, (8 + stage["height"]) * scale]
    coarse = [
        np.ravel(image.resize((130, 60), Image.BOX))
        for image in (screen, picture.crop(box).convert("L"))
    ]
    assert np.corrcoef(coarse)[0, 1] > 0.9


def test_the_video_plays_and_changes(browser, page):
    lesson = LessonPage(page, "k-means")
    page.locator("#speed").select_option("8")
    video = download_export(page, "Video of the run")
    assert lesson.read("player.tick") == lesson.read("player.lastTick")
    viewer = browser.new_page()
    viewer.set_content("<input type=file>")
    viewer.locator("input").set_input_files(video)
    width, pictures = viewer.evaluate("""async () => {
      const video = document.createElement("video");
      video.muted = true;
      video.src = URL.createObjectURL(document.querySelector("input").files[0]);
      const pen = new OffscreenCanvas(64, 36).getContext("2d");
      const look = () => {
        pen.drawImage(video, 0, 0, 64, 36);
        return pen.getImageData(0, 0, 64, 36).data.join();
      };
      await video.play();
      video.playbackRate = 2;
      const first = look();
      await new Promise((resolve) => { video.onended = resolve; });
      return [video.videoWidth, new Set([first, look()]).size];
    }""")
    viewer.close()
    assert (width, pictures) == (1280, 2)


def test_an_experiment_file_reopens_exactly_from_another_lesson(page, tmp_path):
    lesson = LessonPage(page, "k-means")
    lesson.press("Step")
    lesson.press("Step")
    lesson.drag("data", lesson.get_layers("data", "handle")[0]["xy"], (3, 90))
    lesson.press("Step")
    before = lesson.read("[editor.state, player.position]"), lesson.get_layers("data", "points")
    saved = tmp_path / "saved.json"
    saved.write_bytes(download_export(page, "Save to a file").read_bytes())
    assert json.loads(saved.read_text())["format"] == 1

    lesson = LessonPage(page, "perceptron")
    page.locator("#export-open").set_input_files(saved)
    page.wait_for_url("**/lessons/k-means#*")
    lesson.attach()
    assert (
        lesson.read("[editor.state, player.position]"),
        lesson.get_layers("data", "points"),
    ) == before

    saved.write_text('{"some": "other file"}')
    page.locator("#export-open").set_input_files(saved)
    page.get_by_text("saved.json is not a Fitscope experiment").wait_for()
    assert lesson.read("editor.state") == before[0][0]


def test_numbers_download_and_code_is_copied_on_plain_http(page):
    LessonPage(page, "k-means").seek(1)
    assert len(download_export(page, "Data (CSV)").read_text().splitlines()) == 1 + 272
    assert len(json.loads(download_export(page, "Fitted model").read_text())["centroids"]) == 2
    page.get_by_role("button", name="Export").click()
    page.get_by_role("button", name="Fitscope Python").click()
    page.get_by_text("Copied.").wait_for()
    page.evaluate("document.body.append(document.createElement('input'))")
    page.locator("body > input").press("Control+v")
    assert "fitscope.train(" in page.locator("body > input").input_value()
