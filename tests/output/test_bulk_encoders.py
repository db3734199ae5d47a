"""The column-wise encoders give what a row-wise one would, whatever the values."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.outputs import json_processes, sql
from support.profiles import dispatch, make_process, make_profile

from rocprofpy.output._json_rows import lists, rows
from rocprofpy.output._sql_inserts import insert_rows

EDGES = st.sampled_from([0, 9, 9999, 10_000, 10_001, 10**8, 2**32 - 1, 2**32, 2**53 + 1, 2**63 - 1])
FLOATS = st.floats(allow_nan=False, allow_infinity=False)
COLUMNS = st.one_of(
    st.lists(values, min_size=1, max_size=9).map(lambda found, dtype=dtype: pl.Series("a", found, dtype))
    for values, dtype in [
        (EDGES | st.integers(0, 2**63 - 1), pl.UInt64),
        (st.integers(-(2**63), 2**63 - 1) | st.none(), pl.Int64),
        (EDGES.map(float), pl.Float64),
        (FLOATS | st.none(), pl.Float64),
    ]
)


@settings(max_examples=60)
@given(COLUMNS)
def test_json_rows(column):
    lengths = np.arange(1, len(column) + 1)
    items = pl.concat([column.head(length) for length in lengths]).to_frame()
    text = b"".join(rows(column.to_frame(), {"a": pl.col("a"), "b": lists(items, pl.col("a"), lengths)}))
    expected = [{"a": value, "b": column.to_list()[: row + 1]} for row, value in enumerate(column)]
    assert json.dumps(json.loads(b"[" + text[1:] + b"]")) == json.dumps(expected)


@settings(max_examples=40)
@given(COLUMNS, st.integers(1, 200))
def test_sql_inserts(column, period):
    table = pl.concat([column] * 45).to_frame()
    table = table.with_columns(up=pl.int_range(pl.len()) // 3, same=7, text=pl.lit("it's"))
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(
            f"create table t (a {'real' if column.dtype.is_float() else 'int'}, up, same, text, x)"
        )
        insert_rows(connection, "t", table, {"x": "'x'"}, period)
        assert connection.execute("select * from t").fetchall() == [(*row, "x") for row in table.iter_rows()]


@pytest.mark.parametrize("launched", [[9_999], [700, 3, 700]])
def test_of_very_many_kernels_only_the_launched_ones_are_listed(write, launched):
    names = pl.format("k{}", pl.int_range(1, 10_001))
    process = make_process([dispatch(1)])
    loaded = process.kernels[[0] * 10_000].with_columns(kernel_id=pl.int_range(1, 10_001), kernel_name=names)
    process = make_process([dispatch(n, f"k{id_}") for n, id_ in enumerate(launched, 1)], batch_rows=9)
    [batch] = process.read_batches()
    batch = replace(
        batch,
        dispatches=batch.dispatches.with_columns(
            kernel_id=pl.Series(launched, dtype=loaded["kernel_id"].dtype)
        ).cast(batch.dispatches.schema),
    )
    process = replace(
        process, kernels=loaded.cast(process.kernels.schema), read_batches=lambda: iter([batch])
    )
    files = write(make_profile(process), "-f json rocpd")

    [written] = json_processes(files["results.json"])
    assert len(written["kernel_symbols"]) == 1 + len(set(launched))
    ids = [record["dispatch_info"]["kernel_id"] for record in written["buffer_records"]["kernel_dispatch"]]
    symbols = [written["kernel_symbols"][id_] for id_ in ids]
    found = [(one["kernel_id"], one["loaded_kernel_id"], one["formatted_kernel_name"]) for one in symbols]
    assert found == [(id_, own, f"k{own}") for id_, own in zip(ids, launched, strict=True)]
    assert sql(files["results.db"], "select kernel_id, name from kernels") == [(n, f"k{n}") for n in launched]
    assert sql(files["results.db"], "select count(*) from kernel_symbols") == [(len(set(launched)),)]
