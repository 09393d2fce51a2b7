import pytest

from tests.browser.pages import create_profile, get_origin, open_monitored_page


@pytest.fixture(scope="session")
def persistent_tab(browser, server):
    """A tab that stays open, so that its process keeps Plotly compiled: a second for each test."""
    with create_profile(browser, server) as profile:
        tab = profile.new_page()
        tab.goto("/healthz")
        yield tab


@pytest.fixture
def page(persistent_tab, server):
    """A 1366×768 page with nothing stored. It fails its test on a console error or a request to
    another origin."""
    profile = persistent_tab.context
    with open_monitored_page(profile, server) as opened:
        yield opened
    for tab in profile.pages[1:]:
        tab.close()
    everything = {"origin": get_origin(server), "storageTypes": "all"}
    profile.new_cdp_session(persistent_tab).send("Storage.clearDataForOrigin", everything)
