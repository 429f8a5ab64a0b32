"""One entry per item, its rank, and how it is shown and exported."""

import os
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
    "arxiv.org/abs/2101.00001 https://ar5iv.labs.arxiv.org/html/2101.00001 arXiv:2101.00001v2\xa0[cs.LG] "
    "https://arxiv.org/abs/arXiv:2101.00001 ARXIV\xa02101.00001",
    "arxiv:2101.00002",
    "math.GT/0309136 https://export.arxiv.org/abs/math/0309136v1",
    "10.1145/ABC.123 doi:10.1145/abc.123 http://dx.doi.org/10.1145%2Fabc.123 "
    "https://dl.acm.org/doi/pdf/10.1145/abc.123?download=true DOI\xa010.1145/abc.123 doi.org/10.1145/abc.123 "
    "https://doi.org/doi:10.1145/abc.123",
    "https://doi.org/10.9999/x\\y\\z/../../10.1145/abc.123 10.9999/x/10.1145/abc.123",
    "10.1371/journal.pone.01 https://journals.plos.org/plosone/article?id=10.1371%2Fjournal.pone.01 "
    "https://journals.plos.org/plosone/article/file?id=10.1371/journal.pone.01&type=printable",
    "https://journals.plos.org/plosone/article?id=10.1371/journal.pone.02",
    "10.1088/1742-5468/2008/10/P10008 https://iopscience.iop.org/article/10.1088/1742-5468/2008/10/P10008/pdf",
    "10.3389/fpsyg.2020.01 https://www.frontiersin.org/journals/psychology/articles/10.3389/fpsyg.2020.01/full",
    "10.1186/s13059-1 https://genomebiology.biomedcentral.com/articles/10.1186/s13059-1",
    "10.1103/PhysRevE.64.026118 https://link.aps.org/doi/10.1103/PhysRevE.64.026118",
    "10.1101/2020.01.02.345 https://www.biorxiv.org/content/10.1101/2020.01.02.345v2.full.pdf+html "
    "https://www.biorxiv.org/content/10.1101/2020.01.02.345v1.full-text",
    "https://openreview.net/forum?id=aB1 https://openreview.net/pdf?id=aB1",
    "https://openreview.net/forum?id=ab1",
    "https://aclanthology.org/N19-1423/ https://aclanthology.org/N19-1423.pdf",
    "https://youtu.be/aB1-x?si=abc https://m.youtube.com/watch?v=aB1-x&t=10s www.youtube.com/watch?v=aB1-x",
    "https://youtu.be/ab1-x",
    "https://en.wikipedia.org/wiki/Help:A,_B https://en.m.wikipedia.org/wiki/Help%3AA%2C_B",
    "https://example.org/?q=a+b/c https://example.org?q=a%20b%2Fc www.example.org?q=a+b/c",
    "https://example.org/?q=a%2Bb/c",
    "https://example.org/a.pdf https://example.org/a.pdf#page=3 https://example.org/a.pdf#:~:text=a/b",
    "https://straße.example/ https://xn--strae-oqa.example/",
    "https://strasse.example/",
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
    "https://example.org/#@one",
    "https://example.org/#G1aaaa",
    "https://example.org/#G1bbbb",
    "https://example.org/b https://example.org/b#Section2 https://example.org/b#Caf%C3%A9s",
    "https://bücher.example/é https://xn--bcher-kva.example/%c3%a9",
]


def test_spellings_of_one_item_agree_and_no_others_do():
    written = [[url.replace("\xa0", " ") for url in spellings.split(" ")] for spellings in ITEMS]
    found = [{identity(checked_link(url).url) for url in spellings} for spellings in written]
    assert [each for each in found if len(each) > 1] == []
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


def test_with_nothing_else_to_go_on_two_friends_outrank_one(people):
    me, ann, bo = people("me ann bo")
    befriend(me, ann, bo)
    ann.share_all(links(3))
    bo.share_all([*links(1), *links(2, "example.net")])
    sync(ann, me, bo, me)
    assert me.inbox()[0]["from"] == ["ann", "bo"]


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


def test_the_commands_say_what_a_new_user_needs_to_know(people):
    ann, bo, cy = people("ann bo cy")
    assert ann("likes") == "Nothing found.\n"
    assert "No friends yet" in ann("status")
    assert "nobody to tell yet" in ann("share", "10.1038/30918", "--tag", "ml, nlp", "--note", "Read it")
    assert "#ml #nlp\n       you: Read it" in ann("likes")
    assert [len(ann.json("likes", word)["items"]) for word in ("#ml", "#NLP", "nlp", "#read")] == [1, 1, 1, 0]
    ann.share_all(links(2))
    assert ["and more" in ann("likes", "--limit", limit) for limit in (2, 3)] == [True, False]
    befriend(ann, bo, cy)
    ann("introduce", "bo", "cy")
    ann("list", "create", "papers")
    ann("list", "invite", "papers", "bo")
    ann.sync()
    assert "to answer: 2" in bo("sync")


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


def test_ordinary_text_of_any_language_is_left_alone(people):
    """The heart is newer than Python 3.11's Unicode, and a friend's Python may know it."""
    ann, bo = people("ann bo")
    befriend(ann, bo)
    title, word = "10\xa0km\u3000走 👩\u200d🔬 \U0001fa77", "می\u200cرود\U0001fa77"
    ann("share", f"https://example.org/{word}", "--title", title, "--tag", word)
    sync(ann, bo)
    assert all(text in bo("inbox") for text in (title, f"/{word}", f"#{word}"))
    narrow = os.environ | {"PYTHONIOENCODING": "latin-1"}
    assert b"km\\u3000" in subprocess.check_output(bo.command("inbox"), env=narrow)


def test_reading_the_inbox_loads_nothing_heavy(people):
    [ann] = people("ann")
    command = [sys.executable, "-X", "importtime", *ann.command("inbox")[1:]]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    modules = {line.split()[-1] for line in lines}
    assert "sqlite3" in modules
    assert not modules & {"numpy", "pydantic", "aiohttp", "aiomqtt", "asyncio", "nacl", "tempfile"}
