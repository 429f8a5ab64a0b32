"""The page, in Chromium and over plain HTTP."""

import json
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.needs import chromium
from tests.personal.cast import befriend, links, sync, until

URL = "https://example.org/paper"
TITLE = '<img src=x onerror="alert(1)"> & more'


@pytest.fixture
def visit():
    """Opens a tab. The test fails on a script error, a dialog, or a request to anywhere else."""
    path, trouble = chromium(), []
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)

        def open_tab(url, width=1100):
            tab = browser.new_context(viewport={"width": width, "height": 800}).new_page()
            tab.on("pageerror", trouble.append)
            tab.on("dialog", trouble.append)
            tab.on("request", lambda request: request.url.startswith(url) or trouble.append(request.url))
            tab.goto(url)
            return tab

        yield open_tab
    assert not trouble


def test_three_in_a_line_through_the_page(people, visit):
    ann, bo, cy = people("ann bo cy")
    befriend(bo, cy)
    bo("add", ann.card)
    with ann.serving() as first, bo.serving() as second, cy.serving() as third:
        anns, bos, cys = visit(first), visit(second), visit(third, width=360)
        anns.get_by_role("link", name="Friends").click()
        anns.get_by_label("A friend's card").fill(bo.card)
        anns.get_by_role("button", name="Add friend").click()
        expect(anns.locator("#people .title")).to_have_text(["bo"])
        anns.get_by_role("link", name="Share").click()
        for url, title in [(URL, TITLE), ("https://example.org/dull", "Dull")]:
            anns.get_by_label("Link, DOI").fill(url)
            anns.get_by_label("Title").fill(title)
            anns.get_by_role("button", name="Share").click()
            expect(anns.get_by_label("Title")).to_be_empty()
            expect(bos.get_by_role("link", name=title)).to_have_attribute("href", url)
        expect(bos.locator("#items .title")).to_have_text(["Dull", TITLE])
        bos.keyboard.press("k")
        bos.keyboard.press("s")
        expect(bos.locator("#unread")).to_have_text("1")
        assert (cy.sync()["tips"], cy.inbox()) == (0, [])
        bos.keyboard.press("l")
        expect(cys.locator("#items .title")).to_have_text([TITLE])
        expect(cys.locator("#items li")).to_contain_text("from bo")
        assert cys.evaluate("document.documentElement.scrollWidth") == 360
        cys.get_by_role("button", name="Like").click()
        cys.get_by_role("link", name="Liked").click()
        expect(cys.locator("#likes .title")).to_have_text([TITLE])
        with cys.expect_download() as download:
            cys.get_by_role("link", name="JSON").click()
        assert [item["url"] for item in json.loads(download.value.path().read_text())["items"]] == [URL]
        cy.server.terminate()
        assert cy.server.wait() == 0
        expect(cys.locator("#trouble")).to_contain_text("has stopped")


def test_many_tabs_stay_live_and_a_post_keeps_its_list_chosen(people, visit):
    ann, bo = people("ann bo")
    befriend(ann, bo)
    bo("list", "create", "papers")
    with bo.serving() as url:
        first = visit(url)
        tabs = [first.context.new_page() for _ in range(6)]
        for tab in tabs:
            tab.goto(url)
        tab.get_by_role("link", name="Share").click()
        tab.locator("#audience").select_option("papers")
        tab.get_by_label("Link, DOI").fill("https://example.org/post")
        tab.get_by_role("button", name="Share").click()
        expect(tab.get_by_label("Link, DOI")).to_be_empty()
        expect(tab.locator("#audience")).to_have_value("papers")
        first.close()
        ann("share", URL)
        ann.sync()
        for tab in tabs:
            expect(tab.locator("#unread")).to_have_text("1")


def test_offers_and_lists_through_the_page(people, visit):
    ann, bo, cy = people("ann bo cy")
    befriend(ann, bo, cy)
    ann("introduce", "bo", "cy")
    ann("list", "create", "papers")
    ann("list", "invite", "papers", "bo")
    ann.share_all(links(60), note="a line\n" * 100)
    sync(ann, bo)
    with bo.serving() as url:
        tab = visit(url)
        tab.get_by_role("button", name="Show more").click()
        expect(tab.locator("#items li")).to_have_count(60)
        assert tab.locator("#items li").first.bounding_box()["height"] < 300
        tab.get_by_role("button", name="Skip").nth(4).press("Enter")
        expect(tab.locator("#unread")).to_have_text("59")
        expect(tab.locator("#items li").nth(4)).to_be_focused()
        tab.keyboard.press("j")
        tab.set_viewport_size({"width": 360, "height": 400})
        tab.locator("#items li").last.scroll_into_view_if_needed()
        tab.get_by_role("link", name="Friends").click()
        expect(tab.locator("#offers li").first).to_be_in_viewport(ratio=1)
        expect(tab.locator("#offers li").last).to_contain_text("invites you to this list, with ann")
        expect(tab.locator("#items li").first).to_have_class("chosen")
        for left in ("1", ""):
            tab.get_by_role("button", name="Accept").first.click()
            expect(tab.locator("#waiting")).to_have_text(left)
        expect(tab.locator("#people .title")).to_have_text(["ann", "cy"])
        tab.get_by_role("link", name="Share").click()
        tab.get_by_label("Link, DOI").fill("javascript:alert(1)")
        tab.locator("#audience").select_option("papers")
        tab.get_by_role("button", name="Share").click()
        expect(tab.locator("#said")).to_contain_text("not an http")
        tab.get_by_label("Link, DOI").fill(URL)
        tab.get_by_role("button", name="Share").click()
        until(lambda: ann.sync()["tips"])
    assert ann.inbox()[0]["lists"] == ["papers"]


def test_only_the_page_itself_can_read_or_act(people):
    [ann] = people("ann")
    with ann.serving() as url:
        _, host, secret, _, _ = urlsplit(url)

        def ask(path, body=None, **headers):
            with closing(HTTPConnection(host)) as connection:
                connection.request("POST" if body else "GET", path, body, headers)
                return connection.getresponse()

        share, own = json.dumps({"action": "share", "url": URL}), f"http://{host}"
        rebound = f"example.org:{urlsplit(url).port}"
        refused = [
            ask("/"),
            ask("/wrong"),
            ask("/wrong/state"),
            ask("/%C3%A9/state"),
            ask("/wrong/act", share, Origin=own),
            ask(f"{secret}state", Host=rebound),
            ask(f"{secret}state", Origin="https://example.org"),
            ask(f"{secret}act", share),
            ask(f"{secret}act", share, Origin="null"),
            ask(f"{secret}act", share, Origin=f"http://{rebound}", Host=rebound),
        ]
        assert {response.status for response in refused} == {403}
        assert ann.json("likes")["items"] == []
        assert ask(f"{secret}../schema.sql").status in (403, 404)
        assert ask(f"{secret}state?limit=-1").status == ask(f"{secret}act", "[", Origin=own).status == 400
        assert ask(f"{secret}act", " " * 100_000, Origin=own).status == 413
        assert ask(secret.removesuffix("/")).headers["Location"] == secret
        assert "frame-ancestors 'none'" in ask(secret).headers["Content-Security-Policy"]
        assert ask(f"{secret}act", share, Origin=own).status == 200
        assert len(ann.json("likes")["items"]) == 1
        assert "cannot listen" in ann("serve", "--port", urlsplit(url).port, code=2)


def test_a_request_that_is_not_http_leaves_no_traceback(people):
    [ann] = people("ann")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(ann.command("serve"), **pipes) as server:
        try:
            with closing(HTTPConnection(urlsplit(server.stdout.readline().split()[-1]).netloc)) as connection:
                connection.request("GET", "/", headers={"Cookie": "x" * 20_000})
                assert connection.getresponse().status == 400
        finally:
            server.terminate()
        assert "Traceback" not in server.communicate()[1]
