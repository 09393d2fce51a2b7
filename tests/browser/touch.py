"""Touch sequences, sent through the Chrome DevTools Protocol."""

import time

import numpy as np


def _send_touch(session, event_type, point=None, **parameters):
    points = [] if point is None else [{"x": float(point[0]), "y": float(point[1])}]
    event = {"type": event_type, "touchPoints": points, **parameters}
    session.send("Input.dispatchTouchEvent", event)


def swipe(page, start, end):
    """Explicit timestamps make this a swipe without a fling, at any machine load."""
    session, start_time = page.context.new_cdp_session(page), time.time() - 1
    for index, point in enumerate(np.linspace(start, end, 4)):
        event_type = "touchMove" if index else "touchStart"
        _send_touch(session, event_type, point, timestamp=start_time + 0.03 * index)
    _send_touch(session, "touchEnd", timestamp=start_time + 1)
    session.detach()


def drag_after_long_press(page, start, end):
    """Hold at `start` until the page shows its long-press ring, then move to `end`."""
    session = page.context.new_cdp_session(page)
    _send_touch(session, "touchStart", start)
    page.wait_for_function("() => document.querySelector('.touch-ring')")
    for point in np.linspace(start, end, 4)[1:]:
        _send_touch(session, "touchMove", point)
    _send_touch(session, "touchEnd")
    session.detach()
