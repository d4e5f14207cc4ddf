"""Real browsers: Chromium, or with TREK_TEST_BROWSER=firefox Debian's Firefox."""

import os
import shutil
from contextlib import ExitStack
from functools import cache

import pytest

from tests.needs import need

FIREFOX = os.environ.get("TREK_TEST_BROWSER") == "firefox"
PROGRAM = "firefox-esr" if FIREFOX else "chromium"
WINDOW = {"width": 1200, "height": 640}


# Playwright keeps an event loop running, so it must be gone before other packages' tests run.
@pytest.fixture(scope="module")
def context_for():
    """Gives a browser's context, with motion reduced or not, on a system that is light or dark."""
    need(PROGRAM)
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    program = shutil.which(PROGRAM)
    with sync_playwright() as playwright:

        @cache
        def chromium():
            return playwright.chromium.launch(executable_path=program)

        # Over WebDriver BiDi, which cannot yet change these two while the browser runs.
        @cache
        def firefox(calm, dark):
            preferences = {
                "ui.prefersReducedMotion": int(calm),
                "ui.systemUsesDarkTheme": int(dark),
            }
            return playwright.firefox.launch(
                channel="moz-firefox", executable_path=program, firefox_user_prefs=preferences
            )

        def context(calm, dark):
            if FIREFOX:
                return firefox(calm, dark).new_context(viewport=WINDOW)
            return chromium().new_context(
                viewport=WINDOW,
                reduced_motion="reduce" if calm else "no-preference",
                color_scheme="dark" if dark else "light",
            )

        yield context


@pytest.fixture
def new_page(context_for):
    """Its pages fail the test if a script throws, a policy is broken or another host is asked."""
    problems = []

    def heard(message):
        # A 502 comes only from a test's own proxy.
        if message.type == "error" and "status of 502" not in message.text:
            problems.append(message.text)

    def asked(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:")):
            problems.append(request.url)

    def new_page(calm=True, dark=False):
        context = contexts.enter_context(context_for(calm, dark))
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", heard)
        page.on("request", asked)
        return page

    with ExitStack() as contexts:
        yield new_page
    assert not problems


@pytest.fixture
def page(new_page):
    """With motion reduced, so a replay starts paused."""
    return new_page()
