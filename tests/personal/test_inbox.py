"""One entry per item, its rank, and how it is shown and exported."""

import subprocess
import sys
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.personal.cast import befriend, links, sync
from tipoff_broker.errors import InputError
from tipoff_peer.personal.links import checked_link
from tipoff_peer.personal.spellings import identity

ITEMS = [
    "arXiv:2101.00001 2101.00001v3 http://arxiv.org/abs/2101.00001v2 https://arxiv.org/pdf/2101.00001.pdf "
    "https://www.arxiv.org/html/2101.00001v1/#S2 https://doi.org/10.48550/arXiv.2101.00001 "
    "arxiv.org/abs/2101.00001",
    "arxiv:2101.00002",
    "math.GT/0309136 https://export.arxiv.org/abs/math/0309136v1",
    "10.1145/ABC.123 doi:10.1145/abc.123 http://dx.doi.org/10.1145%2Fabc.123 "
    "https://dl.acm.org/doi/pdf/10.1145/abc.123?download=true",
    "https://example.org/doi/10.1145/abc.123",
    "https://arxiv.org.example.org/abs/2101.00001",
    "10.1038/nature14539 https://www.nature.com/articles/nature14539.pdf",
    "https://example.org/a HTTP://WWW.Example.ORG:80/a/ https://example.org:443/b/../%61?utm_source=x#top",
    "https://example.org/A",
    "https://example.org:8443/a",
    "https://example.org/a?x=1&y=2 https://example.org/a?y=2&fbclid=z&x=1",
    "https://example.org/a?x=2&y=2",
    "https://example.org/a/b",
    "https://example.org/a%2Fb https://example.org/a%2fb",
    "https://example.org/#/one",
    "https://example.org/#/two",
    "https://bücher.example/é https://xn--bcher-kva.example/%c3%a9",
]


def test_spellings_of_one_item_agree_and_no_others_do():
    found = [{identity(checked_link(url).url) for url in spellings.split()} for spellings in ITEMS]
    assert [len(each) for each in found] == [1] * len(ITEMS)
    assert len(set().union(*found)) == len(ITEMS)


@pytest.mark.parametrize(
    "url",
    [
        "javascript:alert(1)",
        "data:text/html,x",
        "https://",
        "https://a:b@example.org",
        "https://example.org:x",
        "https://example.org\\.example.net",
        "ht\ttps://example.org",
        "https://[::1",
        "https://a..b/",
        "",
    ],
)
def test_what_is_no_web_link_is_refused(url):
    with pytest.raises(InputError):
        checked_link(url)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from(["", "http://", "https://example.org/", "10.1145/", "arxiv:"]),
    st.text(st.one_of(st.sampled_from("/:.@%#?[]\\ a1"), st.characters())),
    st.lists(st.text(st.one_of(st.sampled_from("# -Aİ"), st.characters()), max_size=4), max_size=2),
)
def test_a_link_that_is_accepted_is_accepted_unchanged_by_the_next_peer(start, rest, tags):
    try:
        link = checked_link(start + rest, rest, rest, tags)
    except InputError:
        return
    assert checked_link(*link) == link
    assert link.url.lower().startswith(("http://", "https://"))
    assert identity(link.url)


def test_one_paper_from_three_friends_is_one_entry(people):
    me, *friends = people("me ann bo cy")
    befriend(me, *friends)
    for friend, url in zip(friends, ITEMS[0].split(), strict=False):
        friend("share", url, *["--title", "The paper"] * (friend.name == "bo"))
        sync(friend, me)
    [item] = me.inbox()
    assert (item["from"], item["title"]) == (["ann", "bo", "cy"], "The paper")
    assert "nobody" in me("like", item["id"])


def test_noisy_friends_sink_and_the_inbox_says_why(people):
    me, ann, noisy = people("me ann noisy")
    befriend(me, ann, noisy)
    ann.share_all(links(10))
    noisy.share_all(links(10, "example.net"))
    sync(ann, noisy, me)
    for item in me.inbox():
        me("like" if item["url"] in links(8) else "skip", item["id"])
    ann.share_all(links(5, "new.example.org"))
    noisy.share_all(links(5, "new.example.net"))
    sync(ann, me, noisy, me)
    inbox = me.inbox()
    assert [item["from"] for item in inbox] == [["ann"]] * 5 + [["noisy"]] * 5
    assert inbox[0]["why"] == "you liked 8 of ann's last 10 tips"
    assert "and 8 more" in me("inbox", "--limit", 2)
    noisy("share", inbox[0]["url"])
    sync(noisy, me)
    assert me.inbox()[0]["from"] == ["ann", "noisy"]


def test_titles_stay_text_in_the_terminal_and_the_bookmarks(people):
    ann, bo = people("ann bo")
    befriend(ann, bo)
    title, url = '<img src=x> & "\x1b]0;x\x07\n\u202e!', 'https://example.org/"><b>?a&copy=1'
    ann("share", url, "--title", title, "--note", "\x1b[2J\x9b")
    sync(ann, bo)
    shown = bo("inbox")
    assert "\\x1b]0;x\\x07\\n\\u202e" in shown
    assert shown.replace("\n", "").isprintable()
    bo("like", bo.inbox()[0]["id"])
    assert [item["title"] for item in bo.json("likes", "IMG")["items"]] == [title]
    assert bo.json("likes", "absent")["items"] == []
    tags, parser = {}, HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update({tag: dict(attributes)})
    parser.feed(bo("likes", "--bookmarks"))
    assert tags["a"]["href"] == url
    assert not {"img", "b"} & tags.keys()


def test_reading_the_inbox_loads_nothing_heavy(people):
    [ann] = people("ann")
    command = [sys.executable, "-X", "importtime", *ann.command("inbox")[1:]]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    modules = {line.split()[-1] for line in lines}
    assert "sqlite3" in modules
    assert not modules & {"numpy", "pydantic", "aiohttp", "aiomqtt", "asyncio", "nacl"}
