"""Real Chromium, in which any console error or request to another machine fails the test."""

import shutil
from contextlib import contextmanager

import pytest

_LOCAL = ("file:", "data:", "blob:", "http://127.0.0.1:")


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("Chromium is not installed; .ci/run installs it")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@contextmanager
def watched_page(chromium):
    problems = []
    with chromium.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", problems.append)
        page.on(
            "console", lambda message: message.type == "error" and problems.append(message.text)
        )
        page.on("request", lambda sent: sent.url.startswith(_LOCAL) or problems.append(sent.url))
        yield page
    assert not problems


@pytest.fixture
def page(chromium):
    with watched_page(chromium) as opened:
        yield opened
