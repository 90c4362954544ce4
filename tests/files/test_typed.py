"""A column is read in the type that all its values have, or refused with the remedy."""

import csv
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linkcorr.files.reader import Reader
from linkcorr.files.records import Records
from linkcorr.files.typed import read_typed

MANY = [str(x) for x in range(30)]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("typed") / "file.csv"

    def of(cells, separator=",", as_categories=False, **reading):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=separator).writerows([("id", "x"), *enumerate(cells)])
        with Reader(separator=separator, **reading) as reader:
            (records := Records(reader, path, ["id", "x"])).load(["x"])
            return read_typed(records, "x", as_categories=as_categories)

    return of


@pytest.mark.parametrize(
    ("cells", "options", "kind", "values"),
    [
        (["1", "2.0", "NA", ""], {}, "whole numbers", [1, 2, None, None]),
        (["1,5", "-2", "1,234"], {"separator": ";"}, "numbers", [1.5, -2, 1.234]),
        (["1.234", "0.5"], {}, "numbers", [1.234, 0.5]),
        (["1", "-9"], {"missing_labels": ["-9"]}, "whole numbers", [1, None]),
        (["007", "12"], {}, "codes", ["007", "12"]),
        (["12345678901234567", "1"], {}, "codes", ["12345678901234567", "1"]),
        (["1", "2"], {"as_categories": True}, "codes", ["1", "2"]),
        (["1", "2", "3+"], {}, "codes", ["1", "2", "3+"]),
        (["NA", "EU", ""], {}, "categories", ["NA", "EU", None]),
        (["5-9", "10-14"], {}, "categories", ["5-9", "10-14"]),
        (["TRUE", "FALSE", "NA"], {}, "true or false", [True, False, None]),
        (["01/02/2024"], {"date_format": "%d/%m/%Y"}, "dates", [pd.Timestamp(2024, 2, 1)]),
        (["20240201"], {"date_format": "%Y%m%d"}, "dates", [pd.Timestamp(2024, 2, 1)]),
        (["2024-02-01T10:00+02:00"], {}, "dates with times", [pd.Timestamp(2024, 2, 1, 8)]),
    ],
)
def test_what_is_clear_is_read(read, cells, options, kind, values):
    column = read(cells, **options)
    assert column.kind == kind
    assert [None if pd.isna(x) else x for x in pd.Series(column.values)] == values


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["01/02/2024", "03/04/2024"], {}, "--date-format"),
        (["01feb2024", "Feb 3, 2024"], {}, "--date-format"),
        (["2024-01-01", "2024-02-30"], {}, "'2024-02-30' cannot be read"),
        (["01/02/2024", "02/13/2024"], {"date_format": "%d/%m/%Y"}, "'02/13/2024' cannot"),
        (["01/02/24"], {"date_format": "%d/%m/%y"}, "century"),
        (["2024-01-01 10:00", "2024-01-01 10:00Z"], {}, "time zone"),
        (["1,234", "12"], {}, "fraction or thousands"),
        (["1.234", "12"], {"separator": ";"}, "fraction or thousands"),
        (["1,5", "1.5"], {}, "one decimal mark"),
        ([*MANY, "unknown"], {}, "also has 'unknown'"),
        ([f"${x}" for x in MANY], {}, "no unit"),
        (["1", "2", "."], {}, "--na"),
        ([*MANY[:15], *(f"{x}-" for x in MANY)], {}, "also has .0-"),
        (["", "NA"], {}, "no values"),
    ],
)
def test_what_is_unclear_is_refused(read, cells, options, message):
    with pytest.raises(ValueError, match=message):
        read(cells, **options)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=5))
def test_numbers_come_back_exactly(read, numbers):
    assert list(read(map(repr, numbers)).values) == numbers


@given(st.lists(st.dates(), min_size=1, max_size=5))
def test_dates_of_any_year_come_back(read, dates):
    found = read(map(date.isoformat, dates)).values
    np.testing.assert_array_equal(found, np.array(dates, "datetime64[D]"))
