"""The first and last rows of a result, for a terminal and for a notebook."""

import base64
import html
from collections.abc import Callable

import numpy as np

from codims._columns import ResultColumn
from codims._picture import Picture

_ROWS_AT_EACH_END = 6
_LONGEST_CELL = 60


def _cell_text(value: object) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(_cell_text, value))})"
    text = "NULL" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
    text = text if text.isprintable() else repr(text)[1:-1]
    return text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 3] + "..."


def _cell_html(value: object) -> str:
    if not isinstance(value, Picture):
        return html.escape(_cell_text(value))
    return f'<img width="240" src="data:image/png;base64,{base64.b64encode(value.png()).decode()}">'


def _cells(column: ResultColumn, show: Callable[[object], str]) -> list[str]:
    count, some = len(column.stored), _ROWS_AT_EACH_END
    is_long = count > 2 * some
    rows = np.r_[:some, count - some : count] if is_long else np.arange(count)
    cells = [show(column.name), *map(show, column.take(rows).tolist())]
    return [*cells[: 1 + some], "...", *cells[1 + some :]] if is_long else cells


def _row_count(columns: list[ResultColumn]) -> str:
    count = len(columns[0].stored)
    return f"{count:,} row{'' if count == 1 else 's'}"


def as_text(columns: list[ResultColumn], remarks: list[str]) -> str:
    table = [_cells(column, _cell_text) for column in columns]
    padded = [[cell.rjust(max(map(len, cells))) for cell in cells] for cells in table]
    lines = ["  ".join(row) for row in zip(*padded, strict=True)]
    lines += [_row_count(columns)] if columns else []
    return "\n".join(lines + [text.rstrip("\n") for text in remarks if text]) or "no result"


def as_html(columns: list[ResultColumn], notes: list[str]) -> str:
    rows = zip(*(_cells(column, _cell_html) for column in columns), strict=True)
    head = "".join(f"<th>{cell}</th>" for cell in next(rows))
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    foot = "<br>".join(map(html.escape, [_row_count(columns), *notes]))
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table><p>{foot}</p>"
