"""Headless Chromium with no network."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

DRAWN = "body[data-charts=drawn]"


@contextmanager
def chromium():
    # With neither on the PATH, Playwright takes its own, or fails and says how to install it.
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking"]
        )


@contextmanager
def opened(browser, file, **options):
    """Fails on any console error or warning, uncaught error, alert or request."""
    faults, own = [], (file.as_uri(), "blob:")
    with browser.new_context(offline=True, **options) as context:
        page = context.new_page()
        page.on("console", lambda m: m.type in ("error", "warning") and faults.append(m.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda alert: (faults.append(alert.message), alert.dismiss()))
        page.on("request", lambda call: call.url.startswith(own) or faults.append(call.url))
        page.goto(file.as_uri())
        try:
            page.wait_for_selector(DRAWN, timeout=60_000)
            yield page
            page.wait_for_selector(DRAWN, timeout=60_000)
        finally:
            assert faults == []
