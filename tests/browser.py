"""Open pages in headless Chromium, as a reader would."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def opened(path, width=1280):
    """Yield the page. Leaving the block asserts that nothing was fetched and nothing went wrong."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium, which `scripts/setup --test` installs on Debian")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True)
        faults, requests = [], []
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        yield page
        browser.close()
    assert faults == []
    assert [
        url for url in requests if not url.startswith("data:") and not url.endswith(".html")
    ] == []
    assert all(url.startswith(("data:", "file:")) for url in requests)


def read_as_a_user(report):
    """Check that every figure shows, sort the patients by a score, and follow the first one."""
    with opened(report) as page:
        assert page.locator("figure img").count() > 0
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        table = page.locator("#patients table")
        table.locator("th").nth(1).click()
        cells = table.locator("td:nth-child(2)").all_inner_texts()
        scores = [float(cell.replace("−", "-")) for cell in cells if cell != "–"]
        assert scores == sorted(scores)
        assert scores[0] < scores[-1]

        page.set_viewport_size({"width": 375, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 375

        link = table.locator("a").first
        patient = link.inner_text()
        link.click()
        assert page.locator("h1").inner_text() == f"Patient {patient}"
        assert "For research use only" in page.locator("header").inner_text()
