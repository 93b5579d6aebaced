"""A headless Chromium, kept off the network, for tests of pages."""

import os
import shutil
from contextlib import contextmanager

import pytest

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def _lacking(what):
    """CI must not pass by skipping."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"browser tests need {what}")


@contextmanager
def chromium():
    """Playwright's blocking browser. It belongs to the thread that opened it."""
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        _lacking("chromium on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        _lacking("the playwright package")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def new_page(browser, **options):
    """A page in a context of its own. Its `errors` are those of its scripts and its console."""
    context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}, **options})
    page = context.new_page()
    page.errors = []
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("console", lambda it: page.errors.append(it.text) if it.type == "error" else None)
    try:
        yield page
    finally:
        context.close()
