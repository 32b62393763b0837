"""CSV as spreadsheets save it, and CSV that they open without running users' text."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from os import PathLike
from pathlib import Path

from mgrf_registration.base.errors import InputError
from mgrf_registration.formats.folders import write_text
from mgrf_registration.formats.limits import MOST_TEXT_BYTES

_MOST_TITLE_LINES = 50
# Text that a spreadsheet would run gets an apostrophe in front, and so does text that already looks so guarded.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_GROUPING_OR_UNIT = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}\b)|\s*mm$")
# The typographic minus, and the full-width forms that East Asian keyboards type.
_PLAIN_CHARACTERS = {0x2212: "-"} | {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)}


@dataclass(frozen=True)
class TableRow:
    line: int
    cells: dict[str, str]  # by `column_name`
    titles: dict[str, str] = field(default_factory=dict, compare=False)  # each column's, as it was written

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")


def read_text(path: str | PathLike[str]) -> str:
    path = Path(path)
    try:
        if path.stat().st_size > MOST_TEXT_BYTES:
            raise InputError(f"{path} is larger than {MOST_TEXT_BYTES // 10**6} MB, the limit for a table or list.")
        text = path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f'{path} is not UTF-8 text. Save it as UTF-8 ("CSV UTF-8" in a spreadsheet).')
    return text


def column_name(cell: str) -> str:
    """`Follow-up mask` and `followup_mask` are both `followupmask`, and `L (mm)` is `l`."""
    return re.sub(r"[\W_]+", "", re.sub(r"[\s_(\[]+mm[)\]]?\s*$", "", cell.lower()))


def parse_table(text: str, name: str, is_header: Callable[[set[str]], bool]) -> list[TableRow] | None:
    """The rows under the first line whose column names satisfy `is_header`, or None if no line does."""
    lines = io.StringIO(text, newline="").readlines()
    try:
        for number, line in enumerate(islice(lines, _MOST_TITLE_LINES)):
            for delimiter in ",;\t| ":
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                header = [column_name(cell) for cell in cells]
                if is_header(set(header)):
                    titles = dict(zip(header, map(str.strip, cells), strict=True))
                    return [
                        TableRow(row.line, row.cells, titles)
                        for row in _rows(lines, number + 1, header, delimiter, name)
                    ]
    except csv.Error as error:
        raise InputError(f"{name} is not a readable table: {error}.") from error
    return None


def _rows(lines: list[str], start: int, header: list[str], delimiter: str, name: str) -> list[TableRow]:
    if repeated := [column for column in header if column and header.count(column) > 1]:
        raise InputError(f"{name}, line {start}: there are two columns named {repeated[0]!r}.")
    if delimiter == " ":
        lines = [line.expandtabs().lstrip() for line in lines]
    rows = []
    for line, record in parse_records(lines, start, delimiter, len(header), name):
        cells = [_unguarded(cell) for cell in record]
        is_comment = bool(cells) and cells[0].startswith("#") and not any(cells[1:])
        if not any(cells) or is_comment or [column_name(cell) for cell in cells] == header:
            continue
        if any(cells[len(header) :]):
            raise InputError(
                f"{name}, line {line}: there are {len(cells)} values for {len(header)} columns. "
                f"Put quotes around a value that contains {delimiter!r}."
            )
        rows.append(TableRow(line, dict(zip(header, cells + [""] * len(header), strict=False))))
    return rows


def parse_records(
    lines: list[str], start: int, delimiter: str, width: int, name: str
) -> Iterator[tuple[int, list[str]]]:
    """Each record after `start` lines, with its first line's number. A quote that is left open would swallow the rows
    after it, up to the next quote or the end, so it is refused. A row has `width` cells."""
    reader = csv.reader([*lines[start:], "\n"], delimiter=delimiter, skipinitialspace=True)
    line = start + 1
    try:
        for record in reader:
            last = start + reader.line_num
            if last > line:
                list(csv.reader(lines[line - 1 : last], delimiter=delimiter, skipinitialspace=True, strict=True))
                spanning = [cell for cell in record if re.search("[\r\n]", cell)]
                if any(cell.count(delimiter) >= width - 1 > 1 for cell in spanning):
                    raise csv.Error("a cell holds a whole row")
            yield line, [cell.strip() for cell in record]
            line = last + 1
    except csv.Error as error:
        if '"' not in lines[line - 1]:
            raise InputError(f"{name}, line {line}: this is not a row of a table ({error}).") from error
        raise InputError(
            f'{name}, line {line}: a quote (") is opened and not closed. Close it, or remove it.'
        ) from error


def parse_numbers(cells: Sequence[tuple[str, str]], name: str) -> list[float]:
    """The numbers in a file's cells, given as (place, text). All must have the same decimal mark: point or comma."""
    texts = [_GROUPING_OR_UNIT.sub("", text.translate(_PLAIN_CHARACTERS)) for _, text in cells]
    # 1,204 may be a thousand and more. Any other number with a mark, such as 1,5 or 36,351, shows what the mark is.
    doubtful = [bool(re.fullmatch(r"[+-]?[1-9][.,]\d{3}", text)) for text in texts]
    marks = [(re.findall("[.,]", text) or [""])[-1] for text in texts]
    shown = [mark for mark, is_doubtful in zip(marks, doubtful, strict=True) if mark and not is_doubtful]
    decimal = shown[0] if shown else "."
    numbers = []
    for (place, cell), text, mark, is_doubtful in zip(cells, texts, marks, doubtful, strict=True):
        if is_doubtful and mark != decimal:
            raise InputError(
                f"{name}, {place}: {cell!r} may have a decimal mark or a thousands separator. "
                "Write all numbers with a decimal point and no separator."
            )
        if mark == decimal:
            text = re.sub(rf"(?<=\d)[.,](?=\d{{3}}\{decimal})", "", text).replace(",", ".")
        if mark not in ("", decimal) or not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE](-\d+|\+?\d\d?))?", text):
            like = f" with the decimal mark {decimal!r}, as the others are" if mark not in ("", decimal) else ""
            raise InputError(f"{name}, {place}: {cell!r} is not a number{like}.")
        numbers.append(float(text))
    return numbers


def table_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """None and NaN are empty cells. Round floats before passing them."""
    text = io.StringIO()
    csv.writer(text).writerows([_cell(value) for value in row] for row in (header, *rows))
    return text.getvalue()


def table_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = table_text(header, rows)
    # Excel needs the byte order mark to show other scripts. Other readers are better off without.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def write_table(path: str | PathLike[str], header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_text(Path(path), table_bytes(header, rows).decode())


def _cell(value: object) -> object:
    if isinstance(value, float) and math.isnan(value):
        return None
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
