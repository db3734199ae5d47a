"""Reads a CSV file a piece at a time: quickly where it is clean, and with care where it is not."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from rocprofpy._errors import RocprofpyError
from rocprofpy.importers import _numbers
from rocprofpy.importers._compression import open_content

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_BYTES = 1 << 20
_HEADER_WITHIN_LINES = 50
_PIECE_BYTES = 8 << 20
_LONGEST_LINE = 64 << 20
_CAREFUL_ROWS = 1 << 14
_MOST_LINES_IN_A_CELL = 1000
_QUOTED_CELL = re.compile(rb'(?<![^,])"[^"]*"(?![^,\r])')
_TIMES = ("start_ns", "end_ns")


def folded(heading: str) -> str:
    """A heading without case, spaces and punctuation, in which the tools and their users differ."""
    return re.sub(r"[^a-z0-9]", "", heading.lower())


@dataclass(frozen=True)
class CsvColumn:
    position: int
    dtype: pl.DataType
    is_optional: bool = False  # and so is dropped, with a warning, if it holds text


class CsvTable:
    def __init__(self, path: Path, separator: str, header: bytes, offset: int, line: int) -> None:
        self.path = path
        self.headings = _headings(header, separator)
        self.warnings: dict[str, None] = {}
        self.lost: set[str] = set()  # columns whose values cannot be used
        self._separator = separator
        self._is_plain = separator == "," and b", " not in header  # or else a point may group thousands
        self._quotes_all_text = header.rstrip().endswith(b'"')
        self._offset = offset
        self._line = line  # the last that has been read
        self._mark: _numbers.Mark | None = None
        self._has_fractions = False

    @classmethod
    def find(cls, path: Path, is_header: Callable[[set[str]], bool]) -> "CsvTable | None":
        """Looks below any title, for a row whose folded headings pass the test."""
        with open_content(path) as file:
            start = file.read(_HEADER_WITHIN_BYTES)
        if b"\0" in start[:100]:
            raise RocprofpyError(f"{path} is binary or UTF-16. Save it as UTF-8 CSV.")
        offset = 0
        for number, line in enumerate(start.splitlines(keepends=True)[:_HEADER_WITHIN_LINES], 1):
            offset += len(line)
            for separator in _SEPARATORS:
                if is_header(set(map(folded, _headings(line, separator)))):
                    return cls(path, separator, line, offset, number)
        return None

    def texts(self) -> list[dict[str, str]]:
        """All rows of a small file, by folded heading."""
        columns = {folded(name): CsvColumn(at, pl.String()) for at, name in enumerate(self.headings) if name}
        pieces = self.pieces(columns, careful=True)
        return [
            {name: text or "" for name, text in row.items()} for piece in pieces for row in piece.to_dicts()
        ]

    def pieces(self, columns: Mapping[str, CsvColumn], *, careful: bool = False) -> Iterator[pl.DataFrame]:
        with open_content(self.path) as file:
            file.read(self._offset)
            while text := file.read(_PIECE_BYTES) + file.readline(_LONGEST_LINE):
                if b"\0" in text or (len(text) == _PIECE_BYTES + _LONGEST_LINE):
                    raise self._fault(
                        self._line + 1, "from here on it has NUL bytes or no line ends. Mend it."
                    )
                table = None if careful or not self._is_plain else self._quickly(text, columns)
                if table is None:
                    yield from self._carefully(_to_end_of_cell(text, file), columns)
                else:
                    yield table
        yield pl.DataFrame(schema={name: column.dtype for name, column in columns.items()})

    def _quickly(self, text: bytes, columns: Mapping[str, CsvColumn]) -> pl.DataFrame | None:
        """The piece as polars reads it, or None unless every row is whole and every cell is of its type."""
        last = len(self.headings) - 1
        types = {last: pl.Categorical()} | {column.position: column.dtype for column in columns.values()}
        schema = {str(position): types.get(position, pl.String()) for position in range(last + 1)}
        try:
            table = pl.read_csv(text, has_header=False, schema=schema, columns=sorted(types))
        except pl.exceptions.PolarsError:
            return None
        characters = np.frombuffer(text, np.uint8)
        if self._quotes_all_text:  # as rocprofv3 does, which leaves the quotes inside a name bare
            in_first_row = 2 * len(_QUOTED_CELL.findall(text.partition(b"\n")[0]))
            if np.count_nonzero(characters == ord('"')) != in_first_row * len(table):
                return None
        reals = table.select(pl.selectors.float())
        if table[str(last)].has_nulls() or (reals.width and _has_exponent(text, characters)):
            return None
        self._line += len(table)
        return table.select(pl.col(str(column.position)).alias(name) for name, column in columns.items())

    def _carefully(self, text: bytes, columns: Mapping[str, CsvColumn]) -> Iterator[pl.DataFrame]:
        lines: list[int] = []
        rows: list[list[str]] = []
        for row in self._rows(text, columns):
            lines.append(self._line)
            rows.append(row)
            if len(rows) == _CAREFUL_ROWS:
                yield self._typed(rows, lines, columns)
                lines, rows = [], []
        if rows:
            yield self._typed(rows, lines, columns)

    def _rows(self, text: bytes, columns: Mapping[str, CsvColumn]) -> Iterator[list[str]]:
        lines = io.StringIO(text.decode(errors="backslashreplace"), newline="").readlines()
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=True)
        width, before = len(self.headings), self._line
        name = columns.get("kernel_name") or columns.get("name")
        while reader.line_num < len(lines):
            first = reader.line_num
            try:
                row = next(reader)
            except csv.Error:
                row = None
            self._line = before + first + 1
            if row is not None and (
                not any(map(str.strip, row)) or (len(row) == 1 < width and row[0].startswith("#"))
            ):
                continue
            if row is None or any(map(str.strip, row[width:])):
                row = self._around_name("".join(lines[first : reader.line_num]), name, row)
            if len(row) < width:
                raise self._fault(
                    self._line,
                    f"it has {len(row)} of the {width} cells. If the file was cut short, delete the line.",
                )
            yield row[:width]
        self._line = before + len(lines)

    def _around_name(self, line: str, name: CsvColumn | None, cells: Sequence[str] | None) -> list[str]:
        """A row whose name has bare quotes in it. No other cell can hold a separator."""
        if name:
            *left, rest = line.rstrip("\r\n").split(self._separator, name.position)
            text, *right = rest.rsplit(self._separator, len(self.headings) - name.position - 1)
            if len(text := text.strip()) > 1 and text[0] == text[-1] == '"' and "\n" not in text:
                return [cell.strip().removeprefix('"').removesuffix('"') for cell in (*left, text, *right)]
        if cells is None:
            raise self._fault(self._line, "its quotes do not pair up. Double each quote inside a name.")
        raise self._fault(
            self._line,
            f"it has {len(cells)} cells under {len(self.headings)} headings. "
            f"Put quotes around cells that hold {self._separator!r}.",
        )

    def _typed(
        self, rows: list[list[str]], lines: list[int], columns: Mapping[str, CsvColumn]
    ) -> pl.DataFrame:
        numeric = {name: column for name, column in columns.items() if column.dtype.is_numeric()}
        table = {
            name: pl.Series([row[column.position] or None for row in rows], dtype=column.dtype)
            for name, column in columns.items()
            if name not in numeric
        }
        # All columns end to end, since a file may have thousands.
        texts = [row[column.position] for column in numeric.values() for row in rows]
        cells = _numbers.blanked(pl.Series(texts, dtype=pl.String))
        self._mark = self._mark or _numbers.decimal_mark(cells)
        numbers = _numbers.plain(cells, self._mark or ".")
        is_text = (numbers.is_null() & cells.is_not_null()).to_numpy()
        is_rounded = _numbers.rounded(numbers).to_numpy()
        is_unclear = _numbers.ambiguous(cells).to_numpy() & (self._mark is None)
        if self._separator == ",":
            is_unclear &= cells.str.contains(",").fill_null(False).to_numpy()
        elif self._mark == ",":
            self._has_fractions |= bool(cells.str.contains(",").any())
            is_unclear = _numbers.lost_their_point(cells).to_numpy() & (not self._has_fractions)
        reals = numbers.cast(pl.Float64)

        def check(faulty: np.typing.NDArray[np.bool_], start: int, heading: str, problem: str) -> None:
            if faulty.any():
                row = int(faulty.argmax())
                raise self._fault(lines[row], f"{heading} is {cells[start + row][:60]!r}, {problem}")

        for index, (name, column) in enumerate(numeric.items()):
            start, heading = index * len(rows), self.headings[column.position]
            own = slice(start, start + len(rows))
            if column.is_optional and is_text[own].any():
                self.lost.add(name)
                self._warn(f"the column {heading!r} holds text, and is left out.")
                table[name] = reals[own]
                continue
            likeness = " like the others" if self._mark else ""
            check(is_text[own], start, heading, f"which is not a number{likeness}.")
            if column.dtype.is_float():
                problem = "which may be a fraction or thousands. Save numbers ungrouped."
                check(is_unclear[own], start, heading, problem)
                if is_rounded[own].any():
                    self._warn(f"a spreadsheet has rounded some values of {heading} to six digits or fewer.")
                table[name] = reals[own]
                continue
            digits = numbers[own]
            if self._mark is None:  # a whole number has no decimals, so any mark in it groups digits
                digits = digits.zip_with(~_numbers.ambiguous(cells[own]), cells[own].str.replace("[.,]", ""))
            inexact = _numbers.lacks_digits(digits).to_numpy()
            if name in _TIMES and inexact.any():
                example = cells[start + int(inexact.argmax())]
                if not self.lost & {*_TIMES}:
                    self._warn(
                        f"a spreadsheet has rounded the timestamps, as in {example}, so times are left empty."
                    )
                self.lost |= {*_TIMES}
            else:
                check(inexact, start, heading, "as a spreadsheet rounds it. Use the original file.")
            table[name] = _numbers.whole(digits, truncate=name in _TIMES).cast(column.dtype, strict=False)
            if name not in self.lost:
                unfit = (table[name].is_null() & digits.is_not_null()).to_numpy()
                check(unfit, start, heading, "which is not a whole number in that column's range.")
        return pl.DataFrame({name: table[name] for name in columns})

    def _warn(self, problem: str) -> None:
        self.warnings[f"In {self.path}, {problem}"] = None

    def _fault(self, line: int, problem: str) -> RocprofpyError:
        return RocprofpyError(f"{self.path}, line {line}: {problem}")


def _headings(line: bytes, separator: str) -> list[str]:
    text = line.decode("utf-8-sig", errors="replace").rstrip().rstrip(separator)
    return [heading.strip().strip('"').strip() for heading in text.split(separator)]


def _to_end_of_cell(text: bytes, file: IO[bytes]) -> bytes:
    """A name may hold line breaks."""
    more, quotes = [text], text.count(b'"')
    while quotes % 2 and len(more) < _MOST_LINES_IN_A_CELL and (line := file.readline()):
        more.append(line)
        quotes += line.count(b'"')
    return b"".join(more)


def _has_exponent(text: bytes, characters: np.typing.NDArray[np.uint8]) -> bool:
    """Whether a number has an exponent in a spreadsheet's upper case."""
    return b"+" in text and bool((characters[np.flatnonzero(characters == ord("+")) - 1] == ord("E")).any())
