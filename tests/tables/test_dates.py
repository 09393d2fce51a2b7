"""Dates are numbers of days since 1970-01-01."""

import json

import numpy as np
import pandas as pd
import pytest

import fitscope
from fitscope import InputError, Table, read_table

DATES = pd.to_datetime(["2023-12-25", "2024-02-29", "2024-09-03"])
DAYS = DATES.to_numpy().astype("datetime64[D]").astype(np.int64).tolist()


def read_dates(cells, name="when", **options):
    rows = "".join(f'"{cell}",{i * i + 0.5}\n' for i, cell in enumerate(cells))
    return read_table(f"{name},y\n{rows}".encode(), **options)


def get_codes(table):
    return [note["code"] for note in table.notes]


@pytest.mark.parametrize(
    "date_format",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"),
        *("%m/%d/%y", "%d-%b-%y", "%d %B %Y", "%b. %d, %Y", "%A, %B %d, %Y", "%Y%m%d"),
        *("%Y-%m-%dT00:00:00Z", "%m/%d/%Y 12:00 AM"),
    ],
)
def test_each_format_gives_the_same_days(date_format):
    table = read_dates([date.strftime(date_format) for date in DATES], name="date")
    assert table.get_column("date").get_cells() == DAYS
    assert get_codes(table) == ["tables.dates"]
    assert "days since 1970-01-01" in table.notes[0]["message"]


def test_times_are_fractions_of_a_day_in_utc():
    cells = ["1970-01-02 06:00", "1970-01-02T20:00:00+08:00", "2 Jan 1970 6:00 pm", "1970-02"]
    table = read_dates([*cells, "1970/1/2 1:00 -05:00"])
    assert table.get_column("when").get_cells() == [1.25, 1.5, 1.75, 31, 1.25]


def test_a_model_fitted_on_one_file_applies_to_another():
    training = read_table(b"day,y\n2025-01-01,10\n2025-01-03,16\n2025-01-08,31\n")
    result = fitscope.train("linear_regression", training)
    assert result.fitted["coef"] == pytest.approx([3])
    later = read_dates(["31 Jan 2025"]).get_column("when").get_cells()
    assert result.predict([later]) == pytest.approx([100])


def test_missing_and_invalid_cells_behave_as_in_number_columns():
    table = read_dates(["1970-01-05", "", "1970-02-30", "NA", "1970-01-07", "soon", "1970-01-09"])
    assert table.get_column("when").get_cells() == [4, None, "1970-02-30", None, 6, "soon", 8]
    with pytest.raises(InputError, match=r"Row 3 .*1970-02-30"):
        table.select(["when"], "y", "regression")


def test_an_ambiguous_order_is_rejected_without_date_order():
    cells = ["01/01/1970", "02/03/1970"]
    table = read_dates(cells)
    assert get_codes(table)[-1] == "tables.date_order"
    for candidate in (table, Table.from_json(json.loads(json.dumps(table.to_json())))):
        with pytest.raises(InputError, match=r"02/03/1970.*day_first") as error:
            candidate.select(None, "y", "regression")
        assert error.value.message.key == "tables.date_order"
    assert read_dates(cells, date_order="day_first").get_column("when").get_cells() == [0, 60]
    assert read_dates(cells, date_order="month_first").get_column("when").get_cells() == [0, 33]
    with pytest.raises(InputError, match="date_order"):
        read_dates(cells, date_order="year_first")


def test_contradictory_orders_are_not_resolved_silently():
    assert "tables.date_order" in get_codes(read_dates(["13/01/2020", "01/13/2020", "02/03/2020"]))


@pytest.mark.parametrize(
    "cells", [["2010-11", "2011-12", "2012-13"], ["1.2.10", "1.3.11"], ["May", "June"], ["1/2"]]
)
def test_seasons_versions_and_month_names_stay_text(cells):
    assert read_dates(cells).get_column("when").get_cells() == cells


def test_a_date_is_not_a_header_a_target_or_an_identifier():
    assert len(read_table(b"2020-01-01,sun\n2020-01-02,rain\n2020-01-03,snow\n")) == 3
    assert read_table(b"level,when\n1.5,2020-01-01\n2,2020-01-09\n").guess("regression") == (
        ["when"],
        "level",
    )
    assert read_dates(["1970-01-02", "1970-01-05"], name="").get_column(0).get_cells() == [1, 4]
    assert (
        read_dates([20200101, 20200102], name="order").get_column("order").get_cells()[0]
        == 20200101
    )
