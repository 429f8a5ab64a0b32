import gzip
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.personal.cast import befriend, sync
from tipoff_peer.personal import feeds

RSS = "<rss version='2.0'><channel><title>Weekly</title>{}</channel></rss>".format(
    "".join(f"<item><title>No. {n}</title><link>/entry/{n}</link></item>" for n in range(10))
)
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Notes</title>
<entry><title type="html">&lt;i&gt;k&lt;/i&gt; &amp;lt; n</title><link href="https://example.org/k"/>
<category term="Graph Theory"/></entry>
<entry><title>Bad</title><link href="javascript:alert(1)"/></entry></feed>"""


@pytest.fixture
def site():
    ended = threading.Event()

    class Pages(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            moves = {
                "/moved": "/rss",
                "/away": f"http://localhost:{server.server_port}/elsewhere",
                "/loop": "/loop",
            }
            self.send_response(302 if self.path in moves else 404 if self.path == "/gone" else 200)
            self.send_header("Location", moves.get(self.path, ""))
            if packed := self.path in ("/atom", "/huge"):
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            bodies = {"/rss": RSS, "/atom": ATOM, "/huge": " " * 6_000_000, "/page": "<html>Hello</html>"}
            body = (bodies | server.bodies).get(self.path, "").encode()
            with suppress(OSError):
                self.wfile.write(gzip.compress(body) if packed else body)
                while self.path == "/drip" and not ended.wait(0.1):
                    self.wfile.write(b" ")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        server.bodies = {}
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        ended.set()
        server.shutdown()


def test_a_few_entries_are_mixed_in_and_no_link_is_fetched(people, site):
    ann, bo = people("ann bo")
    befriend(ann, bo)
    ann("feed", "add", f"{site.url}/moved")
    assert [ann.sync()["sampled"], ann.json("sync", "--feeds")["sampled"]] == [3, 0]
    first = ann.inbox()[0]
    assert (first["feeds"], first["from"]) == (["Weekly"], [])
    ann("like", first["id"])
    assert ann.sync()["sampled"] == 0
    bo.sync()
    assert bo.urls() == [first["url"]]
    bo("like", bo.inbox()[0]["id"])
    assert (bo.sync()["sampled"], ann.json("sync", "--feeds")["sampled"]) == (0, 1)
    assert ann.inbox()[0]["why"] == "you liked 1 of the last 1 entry from Weekly"
    assert site.asked == ["/moved", "/rss"] * 2
    ann("feed", "remove", f"{site.url}/moved")
    assert (ann.inbox(), len(ann.json("likes")["items"])) == ([], 1)


def untitled(*entries):
    return (
        f"<rss version='2.0'><channel>{''.join(f'<item>{each}</item>' for each in entries)}</channel></rss>"
    )


def test_entries_that_are_files_or_places_in_one_page(people, site):
    [ann] = people("ann")
    log = [f"https://example.org/log#v{number}" for number in range(3)]
    podcast = "<enclosure url='https://example.org/1.mp3'/>"
    ann("feed", "add", f"{site.url}/secret")
    site.bodies["/secret"] = untitled("<link>#first</link>")
    assert "link of its own" in ann.sync()["failing_feeds"][0]["trouble"]
    for count, new in ((1, [log[0], "https://example.org/1.mp3"]), (3, log[1:])):
        site.bodies["/secret"] = untitled(podcast, *(f"<link>{url}</link>" for url in log[:count]))
        ann("sync", "--feeds")
        assert ann.urls() == sorted(new)
        for item in ann.inbox():
            assert item["feeds"] == ["127.0.0.1"]
            ann("skip", item["id"])


def test_bad_feeds_are_reported_and_stop_no_other(people, site):
    [ann] = people("ann")
    causes = {
        "away": "redirects to",
        "loop": "loop",
        "huge": "larger than",
        "page": "not an RSS",
        "gone": "404",
    }
    for path in (*causes, "atom"):
        ann("feed", "add", f"{site.url}/{path}")
    troubles = {feed["url"].split("/")[-1]: feed["trouble"] for feed in ann.sync()["failing_feeds"]}
    assert {path: causes[path] in trouble for path, trouble in troubles.items()} == dict.fromkeys(
        causes, True
    )
    assert [(item["title"], item["tags"]) for item in ann.inbox()] == [("k < n", ["graph-theory"])]
    assert "/elsewhere" not in site.asked


def test_a_feed_that_never_ends_is_cut_off(people, site, monkeypatch):
    monkeypatch.setattr(feeds, "FETCH_SECONDS", 1)
    [ann] = people("ann")
    ann("feed", "add", f"{site.url}/drip")
    sync(ann)
    assert "cannot read it: it took more than" in ann("status")
