"""Inserts a table of rows into SQLite with few statements and few bound values, since time goes by those."""

import sqlite3
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

_MOST_PARAMETERS = 32_766 if sqlite3.sqlite_version_info >= (3, 32) else 999
_ROWS_IN_A_STATEMENT = 128
_VALUES_AT_A_TIME = 1 << 19


def insert_rows(
    connection: sqlite3.Connection, table: str, rows: pl.DataFrame, literals: Mapping[str, str], period: int
) -> None:
    """Inserts `rows`, which may follow a pattern of `period` rows. `literals` is SQL for more columns."""
    most = _MOST_PARAMETERS // rows.width
    per_statement = min(period * max(1, _ROWS_IN_A_STATEMENT // period), most)
    for piece in rows.iter_slices(per_statement * max(1, _VALUES_AT_A_TIME // rows.width // per_statement)):
        whole = len(piece) - len(piece) % per_statement
        for part, count in (piece[:whole], per_statement), (piece[whole:], len(piece) - whole):
            if len(part):
                _insert(connection, table, part, literals, count)


def _insert(
    connection: sqlite3.Connection, table: str, rows: pl.DataFrame, literals: Mapping[str, str], count: int
) -> None:
    """Runs a statement of `count` rows as often as it takes. What all runs share is written into it."""
    # Numbered parameters must come before the others, which take the numbers that follow.
    numbered, others = {}, {name: [literal] * count for name, literal in literals.items()}
    once, each_row = [], []  # what is bound, with a row for each run
    for column in rows:
        values = _values(column).reshape(-1, count)
        is_integers = values.dtype == np.int64
        if is_integers and _all_alike(values):
            others[column.name] = list(map(str, values[0]))
        elif is_integers and _all_alike(values - values[:, :1]):
            once.append(values[:, 0])  # as for ids that count up
            numbered[column.name] = [f"?{len(once)}+{step}" for step in values[0] - values[0, 0]]
        else:
            each_row.append(values)
            others[column.name] = ["?"] * count
    are_integers = all(values.dtype == np.int64 for values in each_row)
    shape = len(rows) // count, len(once) + count * len(each_row)
    parameters = np.empty(shape, np.int64 if are_integers else object)
    for position, values in enumerate(once):
        parameters[:, position] = values
    for position, values in enumerate(each_row):
        parameters[:, len(once) + position :: len(each_row)] = values
    terms = numbered | others
    names = ", ".join(f'"{name}"' for name in terms)
    tuples = ", ".join(f"({', '.join(row)})" for row in zip(*terms.values(), strict=True))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # Python 3.12.0 to 3.12.3 take ?1 for a name
        connection.executemany(f"INSERT INTO {table} ({names}) VALUES {tuples}", parameters.tolist())


def _all_alike(runs: NDArray[np.int64]) -> bool:
    return bool((runs[-1] == runs[0]).all() and (runs == runs[0]).all())


def _values(column: pl.Series) -> NDArray[Any]:
    """A column as integers where it can be. They bind fastest, and a REAL column turns them into floats."""
    if not column.dtype.is_numeric() or column.has_nulls():
        return np.array(column.to_list(), object)
    numbers = column.to_numpy()
    with np.errstate(invalid="ignore"):
        integers = numbers.astype(np.int64, copy=False)
    return integers if column.dtype.is_integer() or (integers == numbers).all() else numbers
