"""Sections and phrases that the views of several results share."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

from hitmiss.advice import shell_word
from hitmiss.errors import joined
from hitmiss.estimate import Difference, Estimate
from hitmiss.measures.registry import find, title_of
from hitmiss.render.cells import VERDICT_TONES
from hitmiss.render.document import (
    Axis,
    Badge,
    Cards,
    Cell,
    DataTable,
    Document,
    Facts,
    Matrix,
    Medium,
    Notes,
    Number,
    Paragraph,
    Section,
    Series,
    Tone,
)
from hitmiss.render.text import fill
from hitmiss.results.base import Result
from hitmiss.results.parts import Check, Finding, Provenance
from hitmiss.version import __version__

Fact = tuple[str, Cell]

NO_ANSWER = "no answer"
UNIT = (0.0, 1.0)
SPELLED = {"FPR": "false positive rate", "FNR": "false negative rate"}
SHARES = {
    "FPR": "the share of negative rows that get a false alarm",
    "FNR": "the share of positive rows that are missed",
}
_ABSOLUTE = re.compile(r"(-\w|--[\w-]+=)?((?:[/\\~]|[A-Za-z]:[/\\]|\w+://|\.\.[/\\]).*)", re.S)


def frame(
    result: Result,
    title: str,
    verdict: str,
    facts: Sequence[Fact],
    sections: Iterable[Section],
    estimates: Iterable[Mapping[str, Estimate]] | None = None,
) -> Document:
    """A result's own sections, after what was used and the findings, and before how it was made."""
    provenance = result.provenance
    sections = list(sections)
    used = used_section(provenance, facts)
    used = replace(used, blocks=[*used.blocks, _abbreviations(verdict, sections)])
    opening = [used, _findings_section(result.findings, provenance)]
    estimates = None if estimates is None else list(estimates)
    closing = [_made_section(provenance, facts, estimates)]
    if provenance.intervals != "default":  # a paper has to name them, and not all are published
        methods = replace(_methods_table(estimates or ()), caption="", folded=False)
        closing.insert(0, Section("Methods of the intervals", [methods]))
    files = some([_file_name(path) for path in provenance.origin.files])
    troubled = any(finding.level == "warning" for finding in result.findings)
    tone: Tone = "bad" if not result.passed else "warning" if troubled else "plain"
    return Document(title, verdict, [*opening, *sections, *closing], files, tone)


def _abbreviations(verdict: str, sections: Sequence[Section]) -> Paragraph:
    """What the short names in a verdict, the cards and the open tables stand for."""
    words = [verdict]
    for block in (block for section in sections for block in section.blocks):
        if isinstance(block, Cards):
            words += [card.name for card in block.items]
        elif isinstance(block, DataTable) and not block.folded:
            words += [*block.columns, *(row[0] for row in block.rows if isinstance(row[0], str))]
    found = set(re.findall(r"\w+", " ".join(words)))
    lines = [
        f"{short} is the {name}: {SHARES[short]}."
        for short, name in SPELLED.items()
        if short in found
    ]
    return Paragraph(" ".join(lines), "quiet")


def spelled_out(name: str) -> str:
    """A metric's title for a chart, which may be seen away from its page."""
    title = title_of(name)
    return f"{SPELLED[title]} ({title})" if title in SPELLED else title


def level(provenance: Provenance) -> str:
    """The confidence level, as in "95%"."""
    return given_share(provenance.confidence)


def given_share(share: float) -> str:
    """A share that the user set, as a percentage with all its figures."""
    return f"{share * 100:g}%"


def exact(number: float) -> str:
    """The shortest text that reads back as this number, as a threshold must."""
    return repr(float(number)).removesuffix(".0")


def some(names: Sequence[str], limit: int = 3) -> str:
    """a, b, c and 7 more."""
    if len(names) <= limit + 1:
        return ", ".join(names)
    return joined([*names[:limit], f"{len(names) - limit:,} more"])


def p_value_cell(p_value: float | None) -> Cell:
    if p_value is None:
        return None
    return Number(p_value, text="<0.001" if p_value < 0.001 else "")


def verdict_cell(difference: Difference) -> Badge:
    return Badge(difference.verdict, VERDICT_TONES.get(difference.verdict, "plain"))


def _file_name(path: str) -> str:
    return "standard input" if path == "-" else PureWindowsPath(path).name  # knows both slashes


def column_facts(provenance: Provenance) -> list[Fact]:
    """The columns that were used, by role."""
    origin = provenance.origin
    roles = {
        "truth": origin.true,
        "prediction": origin.pred,
        "score": origin.score,
        "weight": origin.weight,
        "cluster": origin.cluster,
    }
    return [
        (role, names if isinstance(names, str) else some(names, 2))
        for role, names in roles.items()
        if names
    ]


def used_section(provenance: Provenance, facts: Iterable[Fact] = ()) -> Section:
    """What was used, for under the verdict: `facts`, such as the rows, then the columns."""
    dropped: list[Fact] = [("dropped", provenance.dropped)] if provenance.dropped else []
    return Section(
        "", [Facts([*facts, *dropped, *_left_out(provenance), *column_facts(provenance)])]
    )


def _left_out(provenance: Provenance, prefix: str = "") -> list[Fact]:
    counts = {"filtered out": provenance.filtered, "ignored": provenance.ignored}
    return [(prefix + name, count) for name, count in counts.items() if count]


def _findings_section(findings: Sequence[Finding], provenance: Provenance) -> Section:
    """Warnings, then notes. Messages may name an input, whose folders are left out."""
    findings = sorted(findings, key=lambda finding: finding.level != "warning")
    items = [
        (
            Badge(finding.level, "warning" if finding.level == "warning" else "quiet"),
            _without_folders(finding.message, provenance),
        )
        for finding in findings
    ]
    return Section("Findings", [Notes(items, [finding.private for finding in findings])])


def _without_folders(text: str, provenance: Provenance) -> str:
    for path in sorted(provenance.origin.files, key=len, reverse=True):
        if path != "-":
            text = text.replace(path, _file_name(path))
    return text


def requirements_section(checks: Sequence[Check]) -> Section:
    badges = {True: Badge("met", "good"), False: Badge("not met", "bad")}
    return Section("Requirements", [Notes([(badges[c.met], c.message) for c in checks])])


def metric_table(
    columns: Mapping[str, Mapping[str, Estimate]],
    names: Iterable[str] | None = None,
    *,
    meanings: bool = False,
    caption: str = "",
    folded: bool = False,
    only: Medium | None = None,
) -> DataTable:
    """A row for each metric and a column for each set of estimates: {"train": ..., "test": ...}."""
    if names is None:
        names = dict.fromkeys(name for estimates in columns.values() for name in estimates)
    rows: list[list[Cell]] = []
    for name in names:
        found = [estimates.get(name) for estimates in columns.values()]
        if any(found):
            rows.append([title_of(name), *found, *([_meaning(name, found)] if meanings else [])])
    headings = ["metric", *columns, *(["meaning"] if meanings else [])]
    return DataTable(headings, rows, caption, folded=folded, only=only)


def _meaning(name: str, estimates: Sequence[Estimate | None]) -> str:
    metric = find(name)
    reasons = [
        f"{'Undefined' if estimate.value is None else 'No interval'}: {estimate.reason}."
        for estimate in estimates
        if estimate and estimate.reason and not estimate.infinite
    ]
    return " ".join([metric.summary if metric else "", *reasons[:1]]).strip()


def guide(name: str, y: tuple[float, float] = UNIT) -> Series:
    """A dashed line across a chart whose x runs from 0 to 1."""
    return Series(name, UNIT, y, style="guide")


def interval_axis(name: str, provenance: Provenance) -> Axis:
    return Axis(f"{title_of(name)}, with {level(provenance)} interval")


def count_matrix(
    rows: Sequence[str],
    columns: Sequence[str],
    counts: Sequence[Sequence[float]],
    *,
    totals: tuple[Sequence[float], Sequence[float]] | None = None,
    names: Sequence[Sequence[str]] = (),
    caption: str = "",
) -> Matrix:
    """A matrix with its shares. Part of a larger one needs the row and column `totals`."""
    across, down = totals or ([*map(sum, counts)], [*map(sum, zip(*counts, strict=True))])
    by_row = [[_share(n, total) for n in row] for row, total in zip(counts, across, strict=True)]
    by_column = [[_share(n, total) for n, total in zip(row, down, strict=True)] for row in counts]
    return Matrix(rows, columns, counts, by_row, by_column, names, caption=caption)


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def binary_matrix(
    positive: str,
    negative: str,
    counts: Mapping[str, float],
    unanswered: tuple[float, float] = (0, 0),
) -> Matrix:
    """From tp, fp, fn and tn, with the positive class first."""
    layout, blank = [["tp", "fn"], ["fp", "tn"]], any(unanswered)
    return count_matrix(
        [positive, negative],
        [positive, negative, *[NO_ANSWER] * blank],
        [
            [counts[a], counts[b], *[n] * blank]
            for (a, b), n in zip(layout, unanswered, strict=True)
        ],
        names=[[a.upper(), b.upper(), *[""] * blank] for a, b in layout],
    )


def _made_section(
    provenance: Provenance,
    facts: Iterable[Fact],
    estimates: Iterable[Mapping[str, Estimate]] | None,
) -> Section:
    """How it was made, for the page. `estimates`, if it has any, supply their methods."""
    items: list[Fact] = []
    if files := provenance.origin.files:
        items.append(("files", some([_file_name(path) for path in files], 20)))
    items += [(f"{role} column", names) for role, names in column_facts(provenance)]
    items += [*facts, ("rows dropped", provenance.dropped), *_left_out(provenance, "rows ")]
    if provenance.weights:
        items.append(("weights", f"read as {provenance.weights} weights"))
    if estimates is not None:
        assumption = "clusters" if provenance.clustered else "rows"
        intervals = (
            f"{level(provenance)} confidence. They allow for the luck of the sample, taking its "
            f"{assumption} as independent, and not for wrong labels or data that change."
        )
        items += [("intervals", intervals), ("seed", str(provenance.seed))]
    items.append(("version", f"hitmiss {__version__}"))
    if provenance.command:
        items.append(("command", command_line(provenance.command)))
    methods = [_methods_table(estimates or ())] * (provenance.intervals == "default")
    return Section("How it was made", [Facts(items), *methods], only="page")


def _methods_table(estimates: Iterable[Mapping[str, Estimate]]) -> DataTable:
    users: dict[str, dict[str, None]] = defaultdict(dict)
    for group in estimates:
        for name, estimate in group.items():
            if estimate.method:
                users[estimate.method][title_of(name) + " when infinite" * estimate.infinite] = None
    # A terminal cuts a long cell short, so a long list goes on in further rows.
    rows = [[method, part] for method, names in users.items() for part in fill(names, 72, ", ")]
    return DataTable(["method", "used for"], rows, "Methods of the intervals", folded=True)


def command_line(arguments: Sequence[str]) -> str:
    """The command, with each absolute path cut down to its last part."""
    words = []
    for argument in arguments:
        match = _ABSOLUTE.fullmatch(argument)
        words.append((match[1] or "") + _file_name(match[2]) if match else argument)
    return " ".join(map(shell_word, words if words[:1] == ["hitmiss"] else ["hitmiss", *words]))
