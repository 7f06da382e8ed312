"""The playground in the system's Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from playground.page import Playground

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    """For one module only, since Playwright keeps an event loop running in this thread."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser, service):
    """Opens the page. It must throw nothing, break none of its policy, and ask no other site."""
    opened = []

    def visit(url=None, **options):
        options = {"viewport": {"width": 1400, "height": 900}} | options
        context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
        opened.append(Playground(context.new_page(), url or f"{service.url}/"))
        return opened[-1]

    yield visit
    for each in opened:
        each.page.context.close()
    assert not [fault for each in opened for fault in each.faults]


@pytest.fixture
def playground(visit):
    return visit().settled()
