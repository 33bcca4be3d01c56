import sqlite3

import numpy as np
import pandas as pd
import pytest

import codims


def rows_of(db, table):
    return db.query("SELECT * FROM t", t=table).rows()


@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u1", ">i2", "u2", "i4", ">u4", "i8", "u8", "f2", ">f4", "f8", "g"]
)
def test_numbers_of_any_type_and_layout(db, dtype):
    values = (np.arange(30_000) % 101).astype(dtype)
    values.flags.writeable = False
    for view in (values, values[::-3], np.broadcast_to(values[1], 5), values[:0]):
        np.testing.assert_array_equal(db.query("SELECT value FROM t", t=view)["value"], view)


def test_arrays_of_two_dimensions(db):
    values = np.arange(24.0).reshape(4, 6)
    for view in (values[:, :3], values[::-1, ::-2], np.asfortranarray(values[:, :3])):
        np.testing.assert_array_equal(db.query("SELECT point FROM t", t=view)["point"], view)
    assert db.query("SELECT column6 FROM t", t=values)["column6"].tolist() == [5, 11, 17, 23]


def test_records_that_are_not_aligned(db):
    records = np.array(
        [(1, 0.5, b"a", (1, 2, 3)), (2, 1.5, b"bc", (4, 5, 6))],
        [("id", "u1"), ("weight", "f8"), ("name", "S2"), ("point", "f4", 3)],
    )
    assert rows_of(db, records) == [(1, 0.5, "a", [1, 2, 3]), (2, 1.5, "bc", [4, 5, 6])]


def test_what_pandas_counts_as_missing_is_null(db):
    frame = pd.DataFrame(
        {
            "real": [1.5, np.nan],
            "whole": pd.array([2**60 + 1, None], "Int64"),
            "flag": pd.array([True, None], "boolean"),
            "word": ["é", None],
            "string": pd.array(["a", None], "string"),
            "kind": pd.Categorical(["b", None]),
            "size": pd.Categorical([3, None]),
            "boxed": pd.Series([4, None], dtype=object),
            "day": pd.to_datetime(["2020-01-02 03:04:05", None]),
            "zoned": pd.to_datetime(["2020-01-02", None], utc=True),
            "span": pd.to_timedelta([1500, None], "ms"),
        }
    )
    days = ("2020-01-02T03:04:05", "2020-01-02T00:00:00+00:00")
    assert rows_of(db, frame)[0] == (1.5, 2**60 + 1, True, "é", "a", "b", 3, 4, *days, 1.5)
    day = np.datetime64(days[0])
    assert db.query("SELECT count(*) FROM t WHERE day = $d", t=frame, d=day).rows() == [(1,)]
    counts = ", ".join(f'count("{name}")' for name in frame)
    assert db.query(f"SELECT {counts} FROM t", t=frame).rows() == [(1,) * frame.shape[1]]


def test_dicts_lists_masks_and_named_indexes(db):
    assert rows_of(db, {"a": [1, None], "b": ["x", None]}) == [(1, "x"), (None, None)]
    assert rows_of(db, np.ma.masked_equal([1, 2], 2)) == [(1,), (None,)]
    assert rows_of(db, ["a", "b"]) == [("a",), ("b",)]
    assert rows_of(db, [(1, "a", 0.5), (2, "b", None)]) == [
        (1, "a", 0.5),
        (2, "b", pytest.approx(np.nan, nan_ok=True)),
    ]
    assert rows_of(db, [{"a": 1}, {"a": pd.NA, "b": "x"}]) == [(1, None), (None, "x")]
    means = pd.DataFrame({"key": ["a", "b", "a"], "v": [1, 2, 3]}).groupby("key").v.mean()
    assert rows_of(db, means) == [("a", 2), ("b", 2)]


def test_a_result_goes_back_in(db):
    first = db.query(
        "SELECT nullif(i, 1) AS i, nullif('w' || i, 'w0') AS w, vec3(i, 0, 0) AS p FROM range(3)"
    )
    assert rows_of(db, first) == [
        (0, None, [0, 0, 0]),
        (None, "w1", [1, 0, 0]),
        (2, "w2", [2, 0, 0]),
    ]
    first["w"][0] = "changed"
    assert rows_of(db, first)[0][1] == "changed"


def test_a_join_of_frames_agrees_with_sqlite(db):
    random = np.random.default_rng(1)
    count = 20_000
    facts = pd.DataFrame({"k": random.integers(0, 60, count), "v": random.integers(0, 9, count)})
    facts["v"] = facts.v.where(facts.v > 0)
    names = pd.DataFrame({"k": range(50), "name": [f"n{k % 7}" for k in range(50)]})
    sql = (
        "SELECT name, count(v), sum(v) FROM facts LEFT JOIN names ON facts.k = names.k "
        "GROUP BY name ORDER BY name"
    )
    reference = sqlite3.connect(":memory:")
    facts.to_sql("facts", reference)
    names.to_sql("names", reference)
    assert db.query(sql, facts=facts, names=names).rows() == reference.execute(sql).fetchall()
    reference.close()


@pytest.mark.parametrize(
    ("table", "kind", "words"),
    [
        ({"a": [1, 2], "b": [1]}, ValueError, '"a" has 2 rows, but "b" has 1'),
        ({"a": np.zeros((2, 2))}, ValueError, r"shape \(n,\) or \(n, 3\)"),
        ({"a": 1}, ValueError, "shape"),
        ({"a": [1, "x"]}, TypeError, "only text or only numbers, but has int, str"),
        ({"a": [2**70]}, ValueError, "64 bits"),
        ({}, ValueError, "no columns"),
        (pd.DataFrame({"a": [[1], [2]]}), TypeError, '"a" must hold text or numbers'),
        ([[1, 2], [3]], (ValueError, TypeError), "rows of one length"),
        (np.array([1j]), TypeError, "real numbers, not complex128"),
        (np.array([2**63], "u8"), codims.DataError, "too large for an INTEGER"),
        ({1, 2}, TypeError, "cannot be a set"),
    ],
)
def test_a_wrong_table_is_refused(db, table, kind, words):
    with pytest.raises(kind, match=words):
        rows_of(db, table)


def test_info_describes_a_table_and_a_volume(db):
    assert dict(db.info(pd.DataFrame({"a": [1, 2, 3]})).rows())["rows"] == "3"
    assert dict(db.info(np.zeros((2, 3, 4))).rows())["kind"] == "uniform grid"
