"""Drives a lesson page as a learner does, and reads back what is drawn."""

from contextlib import contextmanager

DESKTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}

_ATTACH = """async () => {
  const { src } = document.querySelector('script[src$="js/main.js"]');
  const { renderProgress } = await import(new URL("render/canvas_proxy.js", src));
  window.shell = { ...(await import(src)).shell, renderProgress };
}"""

_WAIT_UNTIL_DRAWN = """async () => {
  const { player, panelGrid, renderProgress } = window.shell;
  const frame = () => new Promise(requestAnimationFrame);
  const ready = () => player.client.isCurrent && player.frame &&
    (player.playing || player.frame === player.client.frames.get(player.tick));
  for (const end = Date.now() + 30000; !ready(); await frame()) {
    if (Date.now() > end) throw new Error("no picture: " + notice.textContent);
  }
  await frame();
  await frame();
  const { submitted } = renderProgress;
  for (const end = Date.now() + 30000; renderProgress.completed < submitted; await frame()) {
    if (Date.now() > end) throw new Error("the worker paints nothing");
  }
  await frame(); // in which the page's own view of the canvases catches up
  await frame();
  await Promise.all(panelGrid.plots.map((plot) => plot.axes.drawn));
}"""

_COUNT_PIXELS = """([name, color, box]) => {
  const { scheduler, canvasProxy, view } = window.shell.panelGrid.panels.get(name);
  const hex = getComputedStyle(document.body).getPropertyValue(`--${color}`).trim();
  const wanted = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
  const area = (box ?? [0, 0, view.width, view.height])
    .map((v) => Math.round(v * scheduler.pixelRatio));
  let count = 0;
  for (const canvas of canvasProxy.canvases.slice(1)) {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const { data } = copy.getImageData(...area);
    for (let i = 0; i < data.length; i += 4) {
      if (data[i + 3] > 120 && wanted.every((v, j) => Math.abs(v - data[i + j]) < 14)) count++;
    }
  }
  return count;
}"""


def get_origin(server):
    """Plain http under a host name, as students reach it."""
    return server.replace("127.0.0.1", "fitscope.test")


def create_profile(browser, server, **options):
    defaults = {**DESKTOP, "reduced_motion": "reduce", "locale": "en-GB"}
    return browser.new_context(base_url=get_origin(server), **defaults | options)


@contextmanager
def open_monitored_page(profile, server, allowed=()):
    """A page that fails on a console error (but for those that hold one of the `allowed` texts)
    and on a request to another origin."""
    page, errors = profile.new_page(), []
    page.on("pageerror", lambda error: errors.append(f"{error} {error.stack}"))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    local = (get_origin(server), "data:", "blob:")
    page.on("request", lambda r: r.url.startswith(local) or errors.append(f"request to {r.url}"))
    with page:
        yield page
    errors = [error for error in errors if not any(text in error for text in allowed)]
    assert not errors, errors[:2]


@contextmanager
def open_visitor_page(browser, server, allowed=(), **options):
    """A watched page in a browser that has never been here."""
    with (
        create_profile(browser, server, **options) as profile,
        open_monitored_page(profile, server, allowed) as page,
    ):
        yield page


class LessonPage:
    def __init__(self, page, slug=None, suffix=""):
        self.page = page
        if slug:
            page.goto(f"/lessons/{slug}{suffix}")
        self.attach()

    @classmethod
    def open_lesson(cls, page, slug):
        """By the menu if the page has another lesson, which takes half as long as loading it."""
        if "/lessons/" not in page.url or f"/lessons/{slug}" in page.url:
            return cls(page, slug)
        lesson = cls(page)
        lesson.go_to_lesson(slug)
        return lesson

    def attach(self):
        """Call again after a reload."""
        self.page.evaluate(_ATTACH)
        self.wait_until_drawn()

    def wait_until_drawn(self):
        self.page.evaluate(_WAIT_UNTIL_DRAWN)

    def read(self, expression):
        """A JavaScript expression over `player`, `editor`, `panelGrid` and `presets`."""
        return self.page.evaluate(
            f"(({{player, editor, panelGrid, presets}}) => ({expression}))(shell)"
        )

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.wait_until_drawn()

    def go_to_lesson(self, slug):
        """By the menu under the title."""
        self.page.locator("#lessons").click()
        self.page.locator(f"#course a[href*='/{slug}']").click()
        self.wait_for_lesson(slug)

    def wait_for_lesson(self, slug):
        self.page.wait_for_function("(slug) => shell.editor.state.lesson === slug", arg=slug)
        self.wait_until_drawn()

    def select_preset(self, name):
        self.page.locator(f"[data-preset='{name}']").click()
        self.wait_until_drawn()

    def set(self, **controls):
        self.page.evaluate("(values) => shell.editor.setControls(values)", controls)
        self.wait_until_drawn()

    def seek(self, share):
        """Scrubs to a share of the timeline."""
        self.page.locator("#timeline").fill(str(round(share * self.read("player.lastTick"))))
        self.wait_until_drawn()

    def get_text(self, element):
        return self.page.locator(f"#{element}").text_content()

    def get_layers(self, panel, kind):
        """The still and moving layers of one kind that a plot shows, with flat coordinates."""
        plot = f"panelGrid.panels.get('{panel}')"
        layers = (
            f"[...{plot}.plot.layers, ...{plot}.frameLayers].filter((l) => l.kind === '{kind}')"
        )
        replacer = "(_, v) => v instanceof Float64Array ? [...v] : v"
        return self.read(f"JSON.parse(JSON.stringify({layers}, {replacer}))")

    def get_pixel(self, panel, xy):
        """Where a point of a plot is on the page."""
        view = f"panelGrid.panels.get('{panel}').view"
        x, y = self.read(f"[...{view}.project({list(map(float, xy))})]")
        box = self.page.locator(f"[data-panel='{panel}'] .planes").bounding_box()
        return box["x"] + x, box["y"] + y

    def count_pixels(self, panel, color, around=None, radius=8):
        """How many pixels have a colour such as "series-1", in all or around a point."""
        box = None
        if around is not None:
            point = list(map(float, around))
            x, y = self.read(f"[...panelGrid.panels.get('{panel}').view.project({point})]")
            box = [x - radius, y - radius, 2 * radius, 2 * radius]
        return self.page.evaluate(_COUNT_PIXELS, [panel, color, box])

    def click(self, panel, xy):
        self.page.mouse.click(*self.get_pixel(panel, xy))
        self.wait_until_drawn()

    def drag(self, panel, start, end):
        mouse, target = self.page.mouse, self.get_pixel(panel, end)
        mouse.move(*self.get_pixel(panel, start))
        mouse.down()
        mouse.move(*target, steps=4)
        mouse.up()
        self.wait_until_drawn()
