"""A loaded column as ids, numbers, counts, a design's groups, or a field to show."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.files.labels import refuse_no_value
from linkcorr.files.layout import shown
from linkcorr.files.numbers import FRACTION_OR_THOUSANDS, read_count, read_number
from linkcorr.files.reader import literal
from linkcorr.files.records import Records
from linkcorr.files.sheet import tidy

_INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER")


def integers(records: Records, name: str) -> Any:
    """Ids as integers, or None if some are not. An outer join leaves one empty, or in R NA."""
    cell, text = f"{records.stored(name)}::VARCHAR", records.text(name)
    number = f"try_cast({cell} AS BIGINT)"
    # The first case is the quick one. pandas adds .0 to ids of which some are missing.
    whole = f"""CASE WHEN {cell} = {number}::VARCHAR THEN {number}
        WHEN {text} IN ({number}::VARCHAR, {number} || '.0') THEN {number} END"""
    if records.stored_type(name) in _INTEGERS:
        whole = f"{records.stored(name)}::BIGINT"
    others = f"WHERE {whole} IS NULL AND {text} NOT IN ('', 'NA') LIMIT 1"
    if records.query(f"FROM (FROM {records.table} LIMIT 1) {others}"):
        return None
    if not np.ma.isMaskedArray(ids := records.fetch(whole)):
        return ids
    has_others = records.query(f"FROM {records.table} {others}")
    return None if has_others else pd.arrays.IntegerArray(ids.data, ids.mask)


def numbers(records: Records, name: str) -> Array:
    """With a decimal point or comma, and NaN where one is missing."""
    if records.stored_type(name) in (*_INTEGERS, "DOUBLE"):
        return records.fetch(f"coalesce({records.stored(name)}::DOUBLE, 'nan')")
    number = f"try_cast(replace({records.stored(name)}::VARCHAR, ',', '.') AS DOUBLE)"
    _refuse_unclear_marks(records, name, number)
    values = records.fetch(f"coalesce({number}, 'nan')")
    if (unread := np.isnan(values)).any():  # percentages, missing values and mistakes
        texts = records.texts(name, where=f"coalesce(isnan({number}), true)")
        absent, where = {"NA", *records.absent(name)}, f"a value of {records.title(name)}"
        read = [np.nan if tidy(x) in absent else read_number(x, where) for x in texts.categories]
        values[unread] = np.array(read)[texts.codes[unread]]
    return values


def _refuse_unclear_marks(records: Records, name: str, number: str) -> None:
    """A comma is a decimal mark, unless every one could as well mark thousands.

    A semicolon between the cells suggests a decimal comma, and so casts that doubt on points.
    """
    cell, has_semicolons = f"{records.stored(name)}::VARCHAR", records.sheet.separator == ";"

    def marked(mark: str) -> tuple[str, ...]:
        return records.query(f"""
            SELECT min({cell}), bool_and(regexp_full_match({cell}, ' *-?{FRACTION_OR_THOUSANDS} *'))
            FROM {records.table} WHERE contains({cell}, '{mark}') AND {number} IS NOT NULL""")[0]

    example, is_unclear = marked("." if has_semicolons else ",")
    if is_unclear:
        raise ValueError(
            f"{records.title(name)} has {example!r}, which could be a fraction or thousands; write "
            "its numbers with no thousands separator, or save the file as Parquet or xlsx"
        )
    if example and (other := marked("," if has_semicolons else ".")[0]):
        raise ValueError(
            f"{records.title(name)} has both {example!r} and {other!r}; write its numbers with "
            "one decimal mark and no thousands separator"
        )


def counts(records: Records, name: str) -> Array:
    """A message names the first row that has none."""
    texts, values = records.texts(name), []
    for text in texts.categories:
        try:
            values.append(read_count(tidy(text), f"column {name!r}"))
        except ValueError as error:
            [row] = records.query(f"""SELECT COLUMNS('^c')::VARCHAR FROM {records.table}
                WHERE {records.text(name)} = {literal(text)} LIMIT 1""")
            raise ValueError(f"in the row {shown(row)} of {records.sheet.name}, {error}") from None
    return checks.counts(f"column {name!r}", np.array(values)[texts.codes])


def groups(records: Records, name: str) -> pd.Categorical:
    """Strata or clusters, by their codes and never by their value labels."""
    codes = without(records.cells(name, labelled=False), records.absent(name))
    refuse_no_value(codes.categories, repr(name))
    return codes


def field(records: Records, name: str) -> Array | pd.Categorical:
    """A column that is only shown or compared, as people see it. An empty cell is missing."""
    distinct = records.aggregate(f"approx_count_distinct({records.stored(name)})")
    if records.value_labels(name).of or 20 * distinct <= len(records):
        return without(records.cells(name), [""])
    texts = records.fetch(records.text(name))  # categories would save little, and take longer
    return np.where(texts == "", np.array(None), texts)


def without(values: pd.Categorical, absent: Collection[str]) -> pd.Categorical:
    """Categories, of which some have become missing values."""
    return values.set_categories(values.categories[~values.categories.isin(absent)])
