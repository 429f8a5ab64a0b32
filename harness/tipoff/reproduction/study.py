"""`tipoff.reproduce`."""

import json
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tipoff import run_folder
from tipoff.arguments import checked
from tipoff.report import Page, write_csv
from tipoff.report.markup import tag
from tipoff.report.page import Tone
from tipoff.reproduction import bounds, costs, incentives, networks, spreading
from tipoff.reproduction.claim import FAILS, HOLDS, HOLDS_WHEN, Effort, Finding
from tipoff.sweeping.tables import columns
from tipoff_broker.errors import InputError
from tipoff_broker.folder import writing_to

if TYPE_CHECKING:
    from pandas import DataFrame

FORMAT = 1
PAPERS = {
    "networks": "The Impact of Social Networks on Multi-Agent Recommender Systems",
    "economic": "Economic Recommendation Systems",
}
_PARTS = {
    "networks": (networks.findings, spreading.findings, costs.findings),
    "economic": (incentives.findings, bounds.findings),
}
_TONES: dict[str, Tone] = {HOLDS: "good", HOLDS_WHEN: "warn", FAILS: "bad"}


@dataclass(repr=False)
class Reproduction:
    findings: dict[str, list[Finding]]
    """By paper."""
    effort: Effort
    seconds: float
    folder: Path | None = None

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        claims = [
            {"paper": paper, "name": each.name, "where": each.where, "claim": each.claim}
            | {"measured": each.measured, "verdict": each.verdict}
            | {"condition": each.condition if each.verdict == HOLDS_WHEN else None}
            for paper, findings in self.findings.items()
            for each in findings
        ]
        verdicts = Counter(claim["verdict"] for claim in claims)
        return {
            "format": FORMAT,
            "seed": self.effort.seed,
            "quick": self.effort.quick,
            "seconds": self.seconds,
            "folder": self.folder and str(self.folder),
            "verdicts": {verdict: verdicts[verdict] for verdict in _TONES},
            "claims": claims,
        }

    @cached_property
    def claims(self) -> "DataFrame":
        from pandas import DataFrame

        return DataFrame(self.summary["claims"])

    def page(self) -> Page:
        how = f"with seed {self.effort.seed}, in {self.seconds:.0f} s{' (quick)' * self.effort.quick}"
        page = Page(
            "The papers, claim by claim", f"Every figure and verdict was computed in this run, {how}."
        )
        labels = {HOLDS: "Claims that hold", HOLDS_WHEN: "Hold under a condition", FAILS: "Fail"}
        for verdict, claims in self.summary["verdicts"].items():
            page.headline(labels[verdict], claims, tone=_TONES[verdict])
        for paper, findings in self.findings.items():
            page.section(PAPERS[paper])
            rows = ({"Where": each.where, "Claim": each.claim, "Verdict": each.in_words} for each in findings)
            page.table(paper, columns(rows))
        for paper, findings in self.findings.items():
            page.section(f"Evidence: {PAPERS[paper]}")
            for finding in findings:
                _evidence(page, finding)
        return page

    def save(self, folder: str | PathLike[str] | None = None) -> Path:
        """Write the page, its figures and the claims, and return where. Nothing is overwritten."""
        self.folder = run_folder.claim(folder, "reproduce-")
        with writing_to(self.folder):
            (self.folder / "claims.json").write_text(json.dumps(self.summary, indent=1), encoding="utf-8")
            write_csv(self.folder / "data/claims.csv", columns(self.summary["claims"]))
            self.page().save(self.folder)
        return self.folder

    def __repr__(self) -> str:
        return f"<Reproduction: {self.summary['verdicts']}>"

    def _repr_html_(self) -> str:
        return self.page()._repr_html_()


@checked
def reproduce(
    paper: str | None = None,
    *,
    seed: int = 1,
    quick: bool = False,
    progress: Callable[[str, Finding], None] | None = None,
) -> Reproduction:
    """Test the claims of both papers, or of "networks" or "economic". `quick` uses fewer and smaller cases.

    `progress` gets each paper and finding as it is made.
    """
    if paper is not None and paper not in PAPERS:
        raise InputError(f"there is no paper {paper!r}; choose from {', '.join(PAPERS)}")
    if not 0 <= seed < 2**63:
        raise InputError(f"seed: must be from 0 to 2⁶³ − 1, not {seed}")
    started, effort = time.perf_counter(), Effort(seed, quick)
    found: dict[str, list[Finding]] = {name: [] for name in ([paper] if paper else PAPERS)}
    for name, findings in found.items():
        for finding in (finding for part in _PARTS[name] for finding in part(effort)):
            findings.append(finding)
            if progress:
                progress(name, finding)
    return Reproduction(found, effort, time.perf_counter() - started)


def _evidence(page: Page, finding: Finding) -> None:
    page.add(tag("h3", f"{finding.where}: {finding.claim}"))
    words = finding.in_words
    page.text(f"{words[0].upper()}{words[1:]}. {finding.measured}", tone=_TONES[finding.verdict])
    for caption, figure in finding.figures.items():
        page.figure(finding.name, figure, caption)
    if finding.table:
        page.table(finding.name, columns(finding.table))
