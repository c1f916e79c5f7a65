"""What every result can do."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, dataclass_transform

from hitmiss import viewing
from hitmiss.errors import InputError, joined
from hitmiss.options.style import Style, text_of
from hitmiss.output import PathLike, check_target, replacing
from hitmiss.progress import progress
from hitmiss.record import Hidden, Inline, Record, derived
from hitmiss.render import data
from hitmiss.render.data import Row
from hitmiss.render.document import Document
from hitmiss.render.terminal import show, to_text
from hitmiss.results.parts import Finding, Provenance, Requirements
from hitmiss.results.tidy import tidy

if TYPE_CHECKING:
    from matplotlib.axes import Axes


SCHEMA = 1
FORMATS = {".html": "html", ".htm": "html", ".json": "json", ".md": "markdown", ".csv": "csv"}
FORMATS |= {".tex": "latex", ".xlsx": "xlsx"}


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> str:
    """The format that `save` would write there. Refuses a path that it could not write."""
    form = FORMATS.get(Path(path).suffix.lower())
    if form is None:
        suffixes = joined([".html", ".json", ".md", ".csv", ".tex", ".xlsx"], "or")
        raise InputError(f"cannot tell what to write to {path}.\nEnd its name with {suffixes}.")
    check_target(path, inputs)
    return form


def check_plots(folder: PathLike) -> Path:
    """The folder that `save_plots` would fill. Refuses one that a file stands in the way of."""
    target = Path(folder).expanduser()
    for path in (target, *target.parents):
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is a file.\nGive a folder for the plots.")
    return target


def _unmet(checks: Requirements) -> str:
    """The sentence that opens a verdict, if any requirement fails."""
    failed = list(dict.fromkeys(check.requirement for check in checks if not check.met))
    if len(failed) < 2:
        return "".join(f"The requirement {text} is not met. " for text in failed)
    named = failed if len(failed) < 5 else [*failed[:3], f"{len(failed) - 3:,} more"]
    return f"The requirements {joined(named)} are not met. "


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field, derived))
class Result(Record, kw_only=True, repr=False):
    """A frozen answer that prints, saves and plots itself."""

    schema: int = derived(lambda _: SCHEMA)  #: The version of this layout.
    provenance: Inline[Provenance]
    findings: tuple[Finding, ...] = ()  #: Warnings and notes.
    checks: Requirements = ()  #: The outcome of each requirement.
    style: Hidden[Style] = field(default=Style(), compare=False)
    _opening: Hidden[str] = field(default="", compare=False)  # of the verdict, from `checks`

    def __post_init__(self) -> None:
        """Failed requirements lead the verdict, also when `replace` brings other checks."""
        if (verdict := getattr(self, "verdict", None)) is not None:
            opening = _unmet(self.checks)
            rest = verdict.removeprefix(self._opening or opening)
            vars(self).update(verdict=opening + rest, _opening=opening)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__(kw_only=True, repr=False)

    def styled(self, **style: Any) -> Self:
        """A copy that prints and saves in another way. Its numbers are the same.

        Example:
            >>> report = hm.from_counts(tp=50, fp=10, fn=5, tn=35)
            >>> report.styled(percent=True, title="Spam filter").save("spam.md")

        Args:
            digits: The decimals of the metrics in tables.
            percent: Show shares as percentages.
            explain: Show each formula with the counts in it.
            all_classes: List every class, not only the worst.
            title: The heading of the page.
            notes: Text to add, as for a model card, or the `Path` of a file that holds it.
        """
        if isinstance(style.get("notes"), Path):
            style["notes"] = text_of(style["notes"])
        return replace(self, style=replace(self.style, **style))

    def document(self) -> Document:
        """The result as blocks for any renderer to lay out."""
        document: Document = viewing.document_of(self)
        return document

    @property
    def passed(self) -> bool:
        """Whether every requirement is met.

        Example:
            >>> hm.from_counts(tp=50, fp=10, fn=5, tn=35, require="recall.low>=0.9").passed
            False
        """
        return not self._failures()

    def _failures(self) -> list[str]:
        return [check.message for check in self.checks if not check.met]

    def __bool__(self) -> bool:
        """`passed`, so that `assert result` fails when a gate does."""
        return self.passed

    def check(self) -> Self:
        """Raise an AssertionError that lists whatever failed, or else return the result.

        Example:
            >>> hm.from_counts(tp=50, fp=10, fn=5, tn=35, require="precision>=0.9").check()
            Traceback (most recent call last):
            AssertionError: Not met: precision>=0.9, since precision is 0.8333
        """
        __tracebackhide__ = True  # pytest then points at the caller's line
        if failures := self._failures():
            raise AssertionError("\n".join(f"Not met: {failure}" for failure in failures))
        return self

    def __str__(self) -> str:
        return to_text(self.document())

    def __repr__(self) -> str:
        return to_text(self.document(), private=False)  # a notebook saves this too

    def _repr_html_(self) -> str:
        from hitmiss.render.html import to_fragment

        return to_fragment(self.document())

    @progress("Working")
    def show(self) -> None:
        """Print the result, in colour on a terminal unless NO_COLOR is set.

        Example:
            >>> hm.from_counts(tp=45, fn=5).show()
            It follows that recall is 0.900 (0.786 to 0.957) and FNR is 0.100 (0.043 to
            0.214).
            <BLANKLINE>
              TP: 45   FN: 5
            <BLANKLINE>
              FNR is the false negative rate: the share of positive rows that are missed.
            <BLANKLINE>
            What follows
                      value  95% interval
              recall  0.900  0.786 to 0.957
              FNR     0.100  0.043 to 0.214
        """
        show(self.document(), sys.stdout)

    def to_json(self) -> str:
        """`to_dict()` as JSON text.

        Example:
            >>> import json
            >>> json.loads(hm.from_counts(tp=50, fp=10, fn=5, tn=35).to_json())["rows"]
            100
        """
        return data.to_json(self.to_dict())

    def to_html(self) -> str:
        """A whole page that needs no network.

        Example:
            >>> hm.from_counts(tp=50, fp=10, fn=5, tn=35).to_html().splitlines()[0]
            '<!DOCTYPE html>'
        """
        from hitmiss.render.html import to_page

        return to_page(self.document())

    def to_markdown(self) -> str:
        """A summary that suits a pull request.

        Example:
            >>> hm.from_counts(tp=45, fn=5).to_markdown().splitlines()[0]
            '# What follows'
        """
        from hitmiss.render.markdown import to_markdown

        return to_markdown(self.document())

    def to_latex(self) -> str:
        """The terminal's tables, for a paper. They need no package.

        Example:
            >>> "tabular" in hm.from_counts(tp=50, fp=10, fn=5, tn=35).to_latex()
            True
        """
        from hitmiss.render.exports import to_latex

        return to_latex(self.document())

    def _sheet(self) -> list[Sequence[Any]]:
        """The heading and the rows of `to_frame()`."""
        return [Row._fields, *self._table()]

    def _content(self, form: str) -> bytes:
        if form == "xlsx":
            from hitmiss.render.exports import to_workbook

            return to_workbook(self.document(), self._sheet())
        if form == "json":
            from hitmiss.results.saved import to_saved

            return (data.to_json(to_saved(self)) + "\n").encode()
        text: str = getattr(self, f"to_{form}")()
        return (text.rstrip("\n") + "\n").encode()

    def _table(self) -> list[Row]:
        return tidy(self)

    def to_csv(self) -> str:
        """The rows of `to_frame()` as CSV text.

        Example:
            >>> print(hm.from_counts(tp=45, fn=5).to_csv().splitlines()[0])
            section,group,subgroup,metric,value,low,high,method,reason,p_value,verdict
        """
        return data.to_csv(self._table())

    def to_flat(self) -> dict[str, float]:
        """Names and numbers for an experiment tracker: `f1`, `f1_low`, `classes/spam/recall`.

        Example:
            >>> round(hm.from_counts(tp=45, fn=5).to_flat()["recall_low"], 3)
            0.786
        """
        return data.to_flat(tidy(self))

    def to_frame(self) -> Any:
        """One row an estimate: a pandas frame, or without pandas a Polars one or an Arrow table.

        Example:
            >>> frame = hm.from_counts(tp=45, fn=5).to_frame()
            >>> frame[frame["metric"] == "recall"]["value"].tolist()
            [0.9]
        """
        return data.to_frame(self._table())

    @progress("Writing")
    def save(self, path: PathLike) -> None:
        """Write a file whose suffix picks the format: .html, .json, .md, .csv, .tex or .xlsx.

        Example:
            >>> hm.from_counts(tp=50, fp=10, fn=5, tn=35).save("report.html")
        """
        inputs = self.provenance.origin.files
        content = self._content(check_output(path, inputs))
        with replacing(path, inputs) as scratch:
            scratch.write_bytes(content)

    def plot(
        self,
        kind: str | None = None,
        ax: "Axes | None" = None,
        *,
        of: str | Sequence[str] = (),
        normalize: str | bool | None = None,
    ) -> "Axes":
        """Draw a chart, by default the first, on new or given Matplotlib axes.

        An unknown `kind` lists those that this result has. Where a kind has several charts, `of`
        picks one: `plot("slices", of="fpr")`, or `of=("country", "fpr")`. `normalize` gives
        the confusion matrix as shares: of each row ("true"), of each column ("pred") or of "all".

        Example:
            >>> axes = hm.from_counts(tp=50, fp=10, fn=5, tn=35).plot("confusion", normalize="true")
            >>> axes.figure.savefig("matrix.svg")
        """
        from hitmiss.render.plots import choose, normalized, plot

        return plot(normalized(choose(self.document(), kind, of), normalize), ax)

    @progress("Drawing")
    def save_plots(self, folder: PathLike) -> list[Path]:
        """Save every chart as a PNG in a folder, which is made if need be. Returns the paths.

        Example:
            >>> report = hm.from_counts(tp=50, fp=10, fn=5, tn=35)
            >>> [path.name for path in report.save_plots("charts")]
            ['metrics.png', 'confusion.png']
        """
        from hitmiss.render.plots import save_plots

        target = check_plots(folder)
        try:
            target.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {folder}: {error.strerror}.") from error
        return save_plots(self.document(), target, self.provenance.origin.files)
