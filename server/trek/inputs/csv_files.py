"""CSV as people and spreadsheets really save it, and CSV that is safe to open in one."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from trek.errors import InputError
from trek.inputs.files import MEGABYTE, read_text
from trek.inputs.text import printable, quoted

MAX_BYTES = 256 * MEGABYTE
HEADER_WITHIN = 50  # lines

_DELIMITERS = ",;\t|"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
# What a spreadsheet would run. Apostrophes count, so that adding one can always be undone.
_FORMULA = re.compile(r"['\s]*[=+\-@\uff1d\uff0b\uff0d\uff20]")


@dataclass(slots=True)
class Row:
    """One row. A cell is stripped of outer spaces, and empty if its column is absent."""

    path: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, column: str, problem: str) -> InputError:
        return InputError(f"{self.path}: line {self.line}, column {column}: {problem}")


def read_sheet(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), max_bytes: int = MAX_BYTES
) -> Iterator[Row]:
    """The rows under the first line that names every required column. Others are ignored."""
    text = read_text(path, max_bytes)
    above, delimiter, header = _find_header(path, text, required, optional)
    titles = [_plain(title) for title in header]
    places = {}
    for column in (*required, *optional):
        if titles.count(_plain(column)) > 1:
            raise InputError(f"{path}: line {above + 1}: two columns are called {column}; keep one")
        if _plain(column) in titles:
            places[column] = titles.index(_plain(column))

    width = max(at for at, title in enumerate(header, 1) if title)
    for line, cells in _records(path, text, above + 1, delimiter):
        # The header comes again where files were joined end to end.
        if not any(cells) or (cells == header and width > 1):
            continue
        if any(cells[width:]):
            raise InputError(
                f"{path}: line {line}: more cells than the header's {width}; "
                f"put double quotes round any cell that holds {quoted(delimiter)}"
            )
        cells += [""] * (width - len(cells))
        yield Row(path, line, {column: _unguarded(cells[at]) for column, at in places.items()})


def write_sheet(file: TextIO, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Text that would run as a formula gets an apostrophe first, which `read_sheet` takes off."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_guarded, header))
    writer.writerows(map(_guarded, row) for row in rows)


def _guarded(cell: object) -> object:
    if cell is None or isinstance(cell, int | float):
        return cell
    text = printable(str(cell))
    return f"'{text}" if _FORMULA.match(text) else text


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _plain(title: str) -> str:
    """`Game ID`, `game-id` and `gameId` are all one title."""
    return re.sub(r"[\W_]+", "", title.casefold())


def _lines(text: str) -> Iterator[str]:
    return (found[0] for found in _LINE.finditer(text))


def _find_header(
    path: Path, text: str, required: Sequence[str], optional: Sequence[str]
) -> tuple[int, str, list[str]]:
    """The number of lines above the header, its delimiter and its cells."""
    nearest: tuple[int, Sequence[str]] = 0, required
    for above, line in enumerate(islice(_lines(text), HEADER_WITHIN)):
        fits = []
        for delimiter in _DELIMITERS:
            start = line[: csv.field_size_limit()]
            cells = next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))
            titles = set(map(_plain, set(cells)))
            missing = [column for column in required if _plain(column) not in titles]
            if not missing:
                known = sum(_plain(column) in titles for column in optional)
                fits.append(((known, len(cells)), delimiter, [cell.strip() for cell in cells]))
            elif len(missing) < len(nearest[1]):
                nearest = above + 1, missing
        if fits:
            _, delimiter, header = max(fits, key=lambda fit: fit[0])
            return above, delimiter, header
    needed = f"the header must name {', '.join(required)}"
    if nearest[0]:
        raise InputError(f"{path}: line {nearest[0]}: no column {', '.join(nearest[1])}; {needed}")
    raise InputError(f"{path}: no header in the first {HEADER_WITHIN} lines; {needed}")


def _records(path: Path, text: str, skip: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each record after the first `skip` lines, with the line on which it starts."""
    # Strict parsing would refuse a space after a closing quote. One empty line more shows a quote
    # that never closes, as its record then runs past the end.
    last = text.count("\n") + (not text.endswith("\n"))
    lines = chain(islice(_lines(text), skip, None), ["\n"])
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = skip + 1
    try:
        for cells in reader:
            if cells and skip + reader.line_num > last:
                raise InputError(f"{path}: line {line}: a double quote is never closed; close it")
            yield line, [cell.strip() for cell in cells]
            line = skip + reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{path}: line {line}: a cell is over {csv.field_size_limit():,} characters long; "
            "look for a double quote that is never closed"
        ) from None
