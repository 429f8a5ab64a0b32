import pytest
from playwright.sync_api import sync_playwright

from tests.needs import chromium


@pytest.fixture(scope="module")
def browser():
    # Playwright keeps an event loop running in this thread, so it must end before other modules' tests.
    path = chromium()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def tab(browser):
    """A tab that fails its test on any script error, refused resource or dialog."""
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("dialog", trouble.append)
    page.on("console", lambda message: "Content Security" in message.text and trouble.append(message.text))
    yield page
    page.close()
    assert not trouble
