"""Draws in a plain table: one row a draw, with optional chain and draw columns."""

import re
from dataclasses import replace

import numpy as np

from twofold.analytic.inputs import Array
from twofold.errors import InputError, require
from twofold.files.elements import DIVERGING, Draws, gather, is_wanted
from twofold.files.table import Column, Table

_is_chain = re.compile(r"\.?chain(__|_id)?", re.IGNORECASE).fullmatch
_is_counter = re.compile(r"\.?(draw|iter|iteration)(__)?", re.IGNORECASE).fullmatch
# ArviZ's to_dataframe names columns ('posterior', 'theta[0]', 'Choate'), or ('theta[0]', 'Choate').
_TUPLE = re.compile(r"\((?:'(\w+)', (?='))?'([^']+)'.*\)")


def table_draws(table: Table) -> Draws:
    require(table.has_header, "There is no header. Name the variables in the first row, with no # before it.")
    columns = [column for column in map(_without_group, table.columns) if column and is_wanted(column.name)]
    chain = next((column for column in columns if _is_chain(column.name)), None) or _indexed_chain(table)
    counter = next((column for column in columns if _is_counter(column.name)), None)
    rows = _rows_by_chain(chain, counter, len(table))
    return gather(
        (column.name, column.numbers(finite=False)[rows])
        for column in columns
        if not (_is_chain(column.name) or _is_counter(column.name)) and _is_variable(column)
    )


def _indexed_chain(table: Table) -> Column | None:
    """ArviZ's dataset_to_dataframe names each row "(chain, draw)"."""
    if table.row_names is None or table.row_names.is_numeric:
        return None
    chains = table.row_names.text().str.extract(r"^\((\d{1,9}), \d+\)$")[0]
    return Column("chain", chains.astype(int)) if chains.notna().all() else None


def _is_variable(column: Column) -> bool:
    """Words throughout, such as a sampler's name, are no variable."""
    return column.holds_numbers or column.is_blank


def _without_group(column: Column) -> Column | None:
    match = _TUPLE.fullmatch(column.name)
    if not match:
        return column
    group, name = match.groups()
    return replace(column, name=name) if group in (None, "posterior") or name == DIVERGING else None


def _rows_by_chain(chain: Column | None, counter: Column | None, length: int) -> Array:
    """The position in the table of each (chain, draw)."""
    rows = np.arange(length)[None] if chain is None else _split_chains(chain)
    if counter is None:
        return rows
    counts = counter.numbers()
    if (np.diff(counts[rows]) > 0).all():
        return rows
    rows = np.take_along_axis(rows, np.argsort(counts[rows], kind="stable"), axis=1)
    repeats = rows[:, 1:][np.diff(counts[rows]) == 0]
    if repeats.size:
        raise InputError(
            f"Row {counter.cells.index[repeats.min()]} repeats a value of {counter.name!r} within a chain. "
            "Write one row a draw, with a column for the chain and one for each element, such as theta[0]."
        )
    return rows


def _split_chains(chain: Column) -> Array:
    if chain.holds_numbers or chain.text().eq("").any():
        chain.numbers()  # names a bad cell, which would otherwise become a chain of its own
    codes, names = chain.cells.factorize(sort=True)
    lengths = np.bincount(codes)
    short, long = lengths.argmin(), lengths.argmax()
    require(
        short == long,
        f"Chain {names[short]} has {lengths[short]:,} draws, but chain {names[long]} has {lengths[long]:,}. "
        "The file may be truncated. Give chains of equal length.",
    )
    return np.argsort(codes, kind="stable").reshape(len(names), -1)
