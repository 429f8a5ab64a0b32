"""The usual names of columns, and which column plays which role."""

import re
from collections.abc import Sequence
from functools import lru_cache

from tipoff.inputs.files import Unreadable
from tipoff.inputs.model import Columns, quote

_PEOPLE = (
    "user uid u member person customer reviewer rater listener reader viewer visitor finder subscriber "
    "account profile peer node vertex player student employee login email screen respondent participant who"
)
_THINGS = (
    "item iid i movie film artist track song book isbn product asin sku business article paper story post "
    "game anime video album show recipe joke venue place poi page doc document object content url link title"
)
# Within a role, an earlier name wins over a later one.
_USUAL = {
    "source": f"source src from follower truster trustor sender ego start origin head {_PEOPLE} i",
    "target": "target tgt trg dst dest destination to friend followee followed following follows trustee "
    "receiver recipient alter end tail neighbor neighbour contact other v j",
    "user": f"{_PEOPLE} author source from",
    "item": f"{_THINGS} like liked favourite favorite what target to",
    "rating": "rating rate score stars star overall vote grade weight playcount plays listens count value "
    "liked like",
    "group": "group list mailinglist community department dept cluster team club class circle category label",
    "tag": "tag genre topic category keyword label subject",
    "number": "outcome value reward payoff rating score",
}
_RANKS = {role: {name: rank for rank, name in enumerate(names.split())} for role, names in _USUAL.items()}
_ASIDES = {"id", "index", "key", "type", "time", "timestamp", "date", "datetime", "day", "month", "year"}
_ASIDES |= {"created", "createdat", "since", "comment", "note", "review", "unnamed", "unnamed0", "row"}
# These tell a header from a row, but not which role their column plays.
_VAGUE_NAMES = (
    "name actor character protein gene brand restaurant course repo interest city country airport station "
    "parent child caller callee citing cited left right first second whom knows partner manager colleague "
    "coauthor mentor mentee connection leader influencer buyer seller lender borrower "
    "von nach quelle ziel origen destino origine cible"
)
_VAGUE = set(_VAGUE_NAMES.split())
_KNOWN = _ASIDES.union(_VAGUE, *_RANKS.values())
_NOUNS = "|".join(f"{_PEOPLE} {_THINGS}".split())

_TWINS = re.compile(
    r"a\nb|x\ny|(.+)1\n\1[2]|(.{3,})(?:er|or|ing)\n\2e[ed]"
    r"|(?:from|source|src)([ _].+)\n(?:to|target|dst)\3|(.+[ _])(?:from|source|src)\n\4(?:to|target|dst)",
    re.IGNORECASE,
)


@lru_cache(4096)
def _key(name: str) -> str:
    """`FromNodeId`, `from_user` and `From` are one name."""
    key = re.sub(r"[\W_]+", "", re.sub(r"\(.*\)|:(?:token|float)$", "", name[:80].casefold()))
    bare = re.sub(r"(?<=.)(?:ids?|idx|name|value)$|^id(?=...)", "", key)
    side = re.sub(
        rf"^(from|to|source|target|src|dst)(?:{_NOUNS})$|^(?:{_NOUNS})(from|to|rating)$", r"\1\2", bare
    )
    return next((form for form in (key, side, side.removesuffix("s")) if form in _KNOWN), key)


def _stem(name: str) -> str | None:
    """The `user` of `user1`, `user_b` or `userB`: names that may just as well be ids."""
    match = re.fullmatch(
        r"(.*?[^\W\d_])(?:[ _.-]?[012]|[ _.-][a-zA-Z]|(?<=[a-z])[A-Z])(?:[ _]?(?i:id))?", name[:80]
    )
    return _key(match[1]) if match else None


def is_usual(name: str) -> bool:
    return _key(name) in _KNOWN or _stem(name) in _KNOWN


def is_plain(name: str) -> bool:
    """Whether it is a usual name that is unlikely as an id, as `user` is and `u` and `user1` are not."""
    return len(name) > 1 and _key(name) in _KNOWN


def is_telling(name: str) -> bool:
    """Whether this one name is enough to tell a header from a row."""
    return bool(re.fullmatch(r"(?i:user|user_?name|[a-z _]+[ _]id)|[A-Z]?[a-z]+I[dD]", name[:80])) or (
        name.lower().endswith("id") and is_usual(name)
    )


def is_numbering(names: Sequence[str]) -> bool:
    """Whether they are the numbers that a library gives to columns without names."""
    return list(names) == [str(at) for at in range(len(names))]


def are_twins(one: str, other: str) -> bool:
    """Whether they name the two ends of an edge, as `a` and `b`, or `inviter` and `invitee` do."""
    return bool(_TWINS.fullmatch(f"{one[:80]}\n{other[:80]}"))


def is_plural(name: str) -> bool:
    """Whether a cell in a column of this name, such as `genres`, may list several ids."""
    return name.lower().endswith("s") and is_plain(name) and not _key(name).endswith("ss")


def is_rating(name: str) -> bool:
    return _key(name) in _RANKS["rating"] and not is_verdict(name)


def is_verdict(name: str) -> bool:
    """Whether a column of this name says outright if a row is a like."""
    return _key(name) in ("liked", "like")


def is_total(cell: str) -> bool:
    """Whether a cell starts the row in which a spreadsheet sums up the others."""
    return cell.casefold().rstrip(":") in ("total", "totals", "grand total", "sum")


def choose(names: Sequence[str] | None, width: int, roles: Sequence[str], columns: Columns) -> dict[str, int]:
    """The position of each role's column. A rating is the one role that may be missing."""
    chosen = {role: _position(names, width, wanted) for role, wanted in columns.items()}
    if len(set(chosen.values())) < len(chosen):
        raise Unreadable("`columns` gives one column two roles")
    if names is None:
        free = (position for position in range(width) if position not in chosen.values())
        chosen |= dict(zip([role for role in roles if role not in chosen], list(free), strict=False))
    else:
        _by_name(names, roles, chosen)
    for role in roles:
        if role not in chosen and role != "rating":
            found = f"the columns {_listed(names)}" if names else f"{width} column"
            raise Unreadable(f"found no {role} column in {found}; choose one with `columns`, as {role}=NAME")
    return {role: chosen[role] for role in roles if role in chosen}


def _by_name(names: Sequence[str], roles: Sequence[str], chosen: dict[str, int]) -> None:
    keys, stems = [_key(name) for name in names], [_stem(name) for name in names]
    twins = [at for at, base in enumerate(stems) if base and stems.count(base) == 2]
    # Beside `user`, the columns `friend1` and `friend2` are an adjacency list.
    listed = {stems[at] for at in twins} <= _RANKS["target"].keys() and set(keys) & {
        "name",
        *_RANKS["source"],
    }
    if "source" in roles and not chosen and twins and not listed and not set(keys) & set(_RANKS["target"]):
        people = [at for at in twins if stems[at] in _RANKS["source"]]
        chosen.update(zip(roles, people or twins, strict=False))
    for role in roles:
        # Of `user_id` and `user_name`, the id is the one that other files refer to.
        ranked = sorted(
            (_RANKS[role][key], "id" not in names[at].lower(), at)
            for at, key in enumerate(keys)
            if key in _RANKS[role] and at not in chosen.values()
        )
        if ranked and role not in chosen:
            if len(ranked) > 1 and ranked[0][:2] == ranked[1][:2]:
                rivals = _listed([names[at] for *_, at in ranked[:2]])
                raise Unreadable(f"the {role} could be either of {rivals}; choose one with `columns`")
            chosen[role] = ranked[0][2]
    # What is left is taken in order only if there is no choice to make.
    missing = [role for role in roles if role not in chosen and role != "rating"]
    free = [at for at, key in enumerate(keys) if key and at not in chosen.values()]
    unknown = [at for at in free if not is_usual(names[at]) or {keys[at], stems[at]} & _VAGUE]
    if "user" in missing:
        unknown.sort(key=lambda at: keys[at] != "name")  # Beside `restaurant`, the name is the user's.
    for candidates in (unknown, [at for at in free if at in unknown or keys[at] == "id"]):
        if len(candidates) == len(missing):
            chosen.update(zip(missing, candidates, strict=True))
            return


def _position(names: Sequence[str] | None, width: int, wanted: str | int) -> int:
    if isinstance(wanted, int):
        if not 0 <= wanted < width:
            raise Unreadable(f"there is no column {wanted}; positions run from 0 to {width - 1}")
        return wanted
    if names is None:
        raise Unreadable(f"found no header with a column {quote(wanted)}; give a position, counted from 0")
    matches = [at for at, name in enumerate(names) if name == wanted]
    matches = matches or [at for at, name in enumerate(names) if name.casefold() == wanted.casefold()]
    if len(matches) != 1:
        raise Unreadable(f"{len(matches) or 'no'} columns are named {quote(wanted)} in {_listed(names)}")
    return matches[0]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(quote, names[:12])) + (", ..." if len(names) > 12 else "")
