"""Introductions and mailing lists."""

import pytest

from tests.personal.cast import befriend, sync

URL = "https://example.org/paper"


def test_an_introduction_is_only_a_suggestion(people):
    ann, bo, cy, di = people("ann bo cy di")
    befriend(ann, bo, cy, di)
    ann("introduce", "bo", "cy")
    ann("introduce", "bo", "di")
    sync(ann, bo, cy)
    assert cy.json("status")["introductions"] == [{"name": "bo", "by": "ann"}]
    bo("accept", "cy")
    bo("decline", "di")
    bo("share", URL)
    ann("introduce", "bo", "di")
    sync(ann, bo, cy)
    assert (cy.inbox(), bo.json("status")["introductions"]) == ([], [])
    cy("accept", "bo")
    cy.sync()
    assert cy.urls() == [URL]


def test_two_people_with_one_name_are_told_apart(people):
    bo, first, second = people("bo ann Ann")
    befriend(bo, first, second)
    for person in (first, second):
        person("share", URL)
    sync(first, second, bo)
    assert sorted(name[:4] for name in bo.inbox()[0]["from"]) == ["Ann~", "ann"]
    assert "already know" in bo("add", second.card, "--as", "ann", code=2)
    bo("add", second.card, "--as", "ann at work")
    assert sorted(bo.inbox()[0]["from"]) == ["ann", "ann at work"]


@pytest.fixture
def papers(people):
    """Ann's list. Its other members are not each other's friends."""
    ann, bo, cy = everyone = people("ann bo cy")
    befriend(ann, bo, cy)
    ann("list", "create", "papers")
    for member in (bo, cy):
        ann("list", "invite", "papers", member.name)
        sync(ann, member)
        member("list", "join", "papers")
    sync(bo, cy)
    return everyone


def test_every_member_hears_a_post_and_nobody_forwards_it(papers, people):
    ann, bo, cy = papers
    [outsider] = people("di")
    befriend(cy, outsider)
    bo("share", URL, "--list", "papers")
    bo("share", "https://example.org/friends-only")
    sync(bo, ann, cy)
    [item] = cy.inbox()
    assert (item["url"], item["from"], item["lists"], len(ann.inbox())) == (URL, ["bo"], ["papers"], 2)
    assert "share it to tell your friends" in cy("like", item["id"])
    sync(cy, outsider)
    assert outsider.inbox() == []
    assert "only the owner" in bo("list", "drop", "papers", "cy", code=2)


@pytest.mark.parametrize("case", ["list first", "friend first", "liked between", "own post"])
def test_a_like_passes_on_no_words_of_a_list(papers, people, case):
    ann, bo, _ = papers
    teller, outsider = people("di ed")
    befriend(bo, teller, outsider)
    poster = bo if case == "own post" else ann
    poster("share", f"{URL}#private", "--title", "Private", "--tag", "secret", "--list", "papers")
    teller("share", URL)
    sync(teller if case == "friend first" else poster, bo)
    if case == "liked between":
        bo("like", "1")
    sync(poster, teller, bo)
    bo("like", "1")
    sync(bo, outsider)
    assert [(item["url"], item["title"], item["tags"]) for item in outsider.inbox()] == [(URL, URL, [])]


def test_the_note_of_a_like_stays_out_of_a_post_that_has_not_gone_out(papers):
    ann, bo, cy = papers
    ann("share", URL, "--list", "papers")
    sync(ann, bo)
    bo("share", URL, "--list", "papers", "--note", "For the list")
    bo("like", "1", "--note", "For me")
    sync(bo, cy)
    assert "For me" not in cy("inbox")


def test_an_invitation_replaces_the_roster_of_someone_who_was_removed(papers):
    ann, bo, _ = papers
    ann("remove", "bo")
    ann("list", "drop", "papers", "cy")
    ann("add", bo.card)
    ann("list", "invite", "papers", "bo")
    sync(ann, bo)
    bo("list", "join", "papers")
    assert bo.json("status")["lists"][0]["members"] == ["ann"]
    ann("list", "invite", "papers", "bo")
    sync(ann, bo)
    assert "It goes to 1 person" in bo("share", URL, "--list", "papers")


def test_the_name_of_a_list_that_was_left_is_free(papers):
    _, bo, _ = papers
    for name in ("papers", "Papers", "papers"):
        bo("list", "leave", "papers")
        bo("list", "create", name)
        assert [(each["name"], each["owner"]) for each in bo.json("status")["lists"]] == [(name, None)]
    assert "already have" in bo("list", "create", "PAPERS", code=2)


def test_names_in_any_script_and_either_form_of_an_accent(people):
    [ann, *others] = people("ann \u0639\u0644\u06cc\u200c\u0631\u0636\u0627 Jose\u0301")
    befriend(ann, *others)
    ann("add", others[0].card, "--as", "山田\u3000太郎")
    ann("remove", "Jos\u00e9")
    assert [friend["name"] for friend in ann.json("status")["friends"]] == ["山田\u3000太郎"]
    ann("share", URL, "--title", "Cafe\u0301", "--tag", "#ml #nlp")
    assert [item["tags"] for item in ann.json("likes", "caf\u00e9")["items"]] == [["ml", "nlp"]]


def test_sharing_again_corrects_what_has_not_gone_out(people):
    ann, bo = people("ann bo")
    befriend(ann, bo)
    ann("share", f"{URL}#old", "--title", "Tpyo", "--note", "Read é\0")
    assert f"same item as {URL}#old, which it replaces" in ann("share", URL, "--title", "Typo \0")
    sync(ann, bo)
    [item] = bo.inbox()
    assert (item["url"], item["title"], item["notes"][0]["text"]) == (URL, "Typo \0", "Read é\0")


@pytest.mark.parametrize("way", ["dropped", "removed", "left", "closed"])
def test_a_former_member_hears_no_later_post(papers, way):
    ann, bo, cy = papers
    person, *arguments = {
        "dropped": (ann, "list", "drop", "papers", "cy"),
        "removed": (ann, "remove", "cy"),
        "left": (cy, "list", "leave", "papers"),
        "closed": (ann, "list", "leave", "papers"),
    }[way]
    person(*arguments)
    sync(person, ann)
    bo("share", URL, "--list", "papers")  # Bo has not heard yet.
    bo.sync()
    with bo.home() as home:
        assert home.value("SELECT sent FROM contacts WHERE name = 'cy'") == 0
    sync(ann, cy)
    assert (cy.inbox(), ann.urls()) == ([], [] if way == "closed" else [URL])


def test_a_dropped_member_is_not_heard(papers):
    ann, bo, cy = papers
    cy("share", URL, "--list", "papers")
    ann("list", "drop", "papers", "cy")
    sync(cy, ann, bo, cy)
    assert (ann.inbox(), bo.inbox(), cy.json("status")["lists"]) == ([], [], [])


def test_a_post_that_overtakes_the_invitation_waits_for_it(papers, people):
    ann, bo, _ = papers
    [di] = people("di")
    befriend(di, bo)
    ann("add", di.card)
    ann("list", "invite", "papers", "di")
    sync(ann, bo)
    bo("share", URL, "--list", "papers")
    sync(bo, di)
    di("add", ann.card)
    di.sync()
    assert di.inbox() == []
    di("list", "join", "papers")
    di.sync()
    assert (di.urls(), di.json("status")["lists"][0]["members"]) == ([URL], ["ann", "bo", "cy"])


@pytest.mark.parametrize("way", ["left", "closed"])
def test_a_parting_post_reaches_a_member_who_was_away(papers, way):
    ann, bo, cy = papers
    parting = bo if way == "left" else ann
    parting("share", URL, "--list", "papers")
    parting("list", "leave", "papers")
    sync(parting, ann, cy)
    assert cy.urls() == [URL]
    assert [each["members"] for each in cy.json("status")["lists"]] == ([["ann"]] if way == "left" else [])


def test_someone_may_join_post_and_leave_while_a_member_is_away(papers, people):
    ann, _, cy = papers
    [di] = people("di")
    befriend(ann, di)
    ann("list", "invite", "papers", "di")
    sync(ann, di)
    di("list", "join", "papers")
    di("share", URL, "--list", "papers")
    di("list", "leave", "papers")
    sync(di, ann, cy)
    assert (cy.urls(), cy.json("status")["lists"][0]["members"]) == ([URL], ["ann", "bo"])


def test_a_list_that_is_closed_and_made_again_has_none_of_its_old_members(papers):
    ann, bo, _ = papers
    ann("list", "leave", "papers")
    ann("list", "create", "papers")
    ann("list", "invite", "papers", "bo")
    sync(ann, bo)
    assert bo.json("status")["lists"][0]["members"] == ["ann"]


def test_an_old_leave_does_not_undo_a_new_invitation(papers):
    ann, bo, _ = papers
    ann("list", "drop", "papers", "bo")
    bo("list", "leave", "papers")
    sync(bo, ann)
    ann("list", "invite", "papers", "bo")
    ann.sync()
    assert ann.json("status")["lists"][0]["members"] == ["bo", "cy"]


def test_a_friend_with_a_new_key_gets_their_name_back(people):
    ann, old, new = people("ann bo bo")
    ann("add", old.card)
    ann("remove", "bo")
    assert ann("add", new.card) == "Added bo.\n"
    assert ann("add", old.card).startswith("Added bo~")
