"""What runs give back, and how it shows in a notebook."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

Model_co = TypeVar("Model_co", covariant=True)
_MAX_FILES_SHOWN = 10


class Row(NamedTuple):
    """One rule in one pass. It counts the nodes at which it fired, and those at which it matched in vain."""

    pass_name: str
    rule: str
    fired: int
    condition: int
    refused: int
    lost: int


@dataclass(frozen=True, repr=False)
class Table:
    """The status table. `str` gives it as `regraft run --status` prints it."""

    rows: tuple[Row, ...]
    text: str

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return self.text.rstrip("\n") or "<an empty status table>"

    def _repr_html_(self) -> str:
        if not self.rows:
            return ""
        active = sorted((row for row in self.rows if any(row[2:])), key=lambda row: not row.fired)
        shown = _html_table(("pass", *Row._fields[1:]), active) if active else "<p>No rule matched.</p>"
        return f"{shown}<details><summary>Rounds and reasons</summary><pre>{escape(self.text)}</pre></details>"


@dataclass(frozen=True, kw_only=True)
class _Counts:
    nodes_before: int
    nodes_after: int
    rewrites: int
    fired: Mapping[str, int]
    """How often each rule fired, of those that did."""
    seconds: Mapping[str, float] = field(compare=False)
    """To "read", "rewrite" and "write"."""

    def _summary(self) -> str:
        return f"{_count(self.nodes_before, 'node')} to {self.nodes_after}, {_count(self.rewrites, 'rewrite')}"


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(_Counts, Generic[Model_co]):
    """One model, rewritten."""

    model: Model_co
    table: Table

    def __repr__(self) -> str:
        return f"<Result: {self._summary()}>"

    def _repr_html_(self) -> str:
        return f"<p><b>{self._summary()}</b></p>{self.table._repr_html_()}"


@dataclass(frozen=True, kw_only=True, repr=False)
class FileResult(_Counts):
    """One file of a batch."""

    input: Path
    output: Path | None
    """None if it failed."""
    skipped: bool
    """Its output was current, and the counts are those of the run that made it."""
    error: str | None
    """The diagnostic, if it failed."""

    def __repr__(self) -> str:
        return f"<FileResult {self.input}: {self._headline() or self._summary()}>"

    def _headline(self) -> str:
        return (self.error or "").partition("\n")[0].removeprefix(f"{self.input}: ")


@dataclass(frozen=True, kw_only=True, repr=False)
class BatchResult:
    """The files in the order of the inputs, and the status table added up over those that were run."""

    files: tuple[FileResult, ...]
    written: int
    skipped: int
    failed: int
    never_fired: tuple[str, ...]
    table: Table

    def __repr__(self) -> str:
        return f"<BatchResult: {self._summary()}>"

    def _summary(self) -> str:
        return f"{self.written} written, {self.skipped} skipped, {self.failed} failed"

    def _repr_html_(self) -> str:
        shown = sorted(self.files, key=lambda file: file.error is None)[:_MAX_FILES_SHOWN]
        rows = [
            (
                str(file.input),
                file.nodes_before,
                file.nodes_after,
                file.rewrites,
                file._headline() or "skipped" * file.skipped,
            )
            for file in shown
        ]
        more = len(self.files) - len(shown)
        return (
            f"<p><b>{self._summary()}</b></p>"
            + _html_table(("file", "nodes before", "after", "rewrites", ""), rows)
            + (f"<p>and {_count(more, 'more file')}</p>" if more else "")
            + self.table._repr_html_()
        )


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _html_row(tag: str, cells: Iterable[object], kinds: Iterable[object]) -> str:
    sides = ("right" if isinstance(kind, int) else "left" for kind in kinds)
    parts = (
        f'<{tag} style="text-align: {side}; padding: 0.2em 0.7em">{escape(str(cell))}</{tag}>'
        for cell, side in zip(cells, sides, strict=True)
    )
    return f"<tr>{''.join(parts)}</tr>"


def _html_table(heads: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Without colours or fonts of its own, so that it takes the notebook's."""
    body = "".join(_html_row("td", row, row) for row in rows)
    return f"<table><thead>{_html_row('th', heads, rows[0])}</thead><tbody>{body}</tbody></table>"
