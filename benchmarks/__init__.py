"""Each public module here is one benchmark: `measure()` returns a Markdown table of its figures.

`python -m benchmarks [NAME]...` runs them and rewrites the text between `<!-- NAME -->` and `<!-- /NAME -->`
in docs/.
"""

from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
