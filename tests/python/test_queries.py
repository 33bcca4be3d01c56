import gc
import pickle
import traceback

import numpy as np
import pandas as pd
import pytest

import codims

EVERY_TYPE = """
SELECT i, i / 2.0 AS half, i % 2 = 0 AS even, 'n' || i AS word, vec3(i, 1, 2) AS point,
       nullif(i, 1) AS gap, nullif(i, 1) > 1 AS maybe, nullif('n' || i, 'n1') AS text_gap,
       nullif(i, 1) * 1.0 AS real_gap, NULL AS nothing
FROM range(3)
"""


def test_each_type_becomes_an_array(db):
    result = db.query(EVERY_TYPE)
    assert len(result) == 3
    assert [result[name].dtype.kind for name in result.columns] == list("ifbOfibOff")
    assert result["point"].tolist() == [[0, 1, 2], [1, 1, 2], [2, 1, 2]]
    assert result["x"].tolist() == [0, 1, 2]
    assert result["gap"].tolist() == [0, None, 2]
    assert result["maybe"].tolist() == [False, None, True]
    assert result["text_gap"].tolist() == ["n0", None, "n2"]
    np.testing.assert_array_equal(result["real_gap"], [0, np.nan, 2])
    assert np.isnan(result["nothing"]).all()
    assert result.rows()[2][:5] == (2, 1.0, True, "n2", [2, 1, 2])
    with pytest.raises(KeyError, match="there are: i, half"):
        result["halve"]


def test_a_result_is_an_array_only_if_it_has_one_column(db):
    np.testing.assert_array_equal(db.query("SELECT nullif(i, 1) FROM range(3)"), [0, np.nan, 2])
    for misuse in (np.asarray, pd.DataFrame, list, lambda result: result[:2]):
        with pytest.raises(TypeError, match="result"):
            misuse(db.query(EVERY_TYPE))


def test_a_frame_has_components_and_nullable_columns(db):
    frame = db.query(EVERY_TYPE).to_pandas()
    assert list(frame.columns[:7]) == ["i", "half", "even", "word", "x", "y", "z"]
    assert (str(frame.gap.dtype), str(frame.maybe.dtype)) == ("Int64", "boolean")
    for name in ("gap", "maybe", "text_gap", "real_gap"):
        assert frame[name].isna().tolist() == [False, True, False]


def test_a_large_result_is_shared_with_numpy_and_pandas_and_outlives_its_connection():
    count = 700_001
    with codims.connect(threads=2) as db:
        result = db.query(
            "SELECT i, vec3(i, 0, 1) AS point, nullif(i, n - 2) AS late FROM range(n)",
            n=count,
        )
    numbers, frame = result["i"], result.to_pandas()
    assert not numbers.flags.owndata
    assert np.shares_memory(numbers, frame["i"].to_numpy())
    assert np.shares_memory(result["point"], frame["x"].to_numpy())
    assert np.flatnonzero(result["late"].mask).tolist() == [count - 2]
    del db, result
    gc.collect()
    np.testing.assert_array_equal(numbers, np.arange(count))
    np.testing.assert_array_equal(frame.x, np.arange(count))


def test_no_rows_keep_their_columns(db):
    result = db.query(EVERY_TYPE + " WHERE i < 0")
    assert result["point"].shape == (0, 3)
    assert result.to_pandas().shape == (0, 12)
    assert repr(result).endswith("0 rows")
    assert db.query("SELECT count(*) FROM earlier", earlier=result).rows() == [(0,)]


def test_repeated_names_are_made_distinct(db):
    result = db.query("SELECT 1 AS x, 2 AS x, vec3(3, 4, 5) AS point")
    assert result.columns == ["x", "x_2", "point"]
    assert result.to_pandas().values.tolist() == [[1, 2, 3, 4, 5]]
    assert result.to_pandas().columns.is_unique


def test_parameters_are_values_and_never_query_text(db):
    text = "'); DROP VIEW v; -- é \udcff"
    given = {
        "a": np.int32(1),
        "b": np.float32(0.5),
        "c": True,
        "d": text,
        "e": (1, 2, 3),
        "f": None,
        "sql": 7,
    }
    result = db.query("SELECT $a, $b, $c, $d, $e, $f IS NULL, $sql", **given)
    assert result.rows() == [(1, 0.5, True, text, [1, 2, 3], True, 7)]
    with pytest.raises(ValueError, match="64 bits"):
        db.query("SELECT $a", a=2**63)
    with pytest.raises(TypeError, match='"a" cannot be a object'):
        db.query("SELECT $a", a=object())


def test_missing_values_and_durations_as_parameters(db):
    for missing in (
        np.ma.masked,
        pd.NA,
        pd.NaT,
        np.datetime64("NaT", "s"),
        np.timedelta64("NaT", "s"),
    ):
        assert db.query("SELECT $a IS NULL", a=missing).rows() == [(True,)]
    for duration in (np.timedelta64(1_500_000_000, "ns"), pd.Timedelta(seconds=1.5)):
        assert db.query("SELECT $a", a=duration).rows() == [(1.5,)]
    with pytest.raises(ValueError, match="letter case"):
        db.query("SELECT $a", a=1, A=2)


def test_parameters_last_for_one_call_and_definitions_for_the_connection(db):
    db.query("CREATE VIEW v AS SELECT $n AS n; SET eddy = false", n=1)
    assert db.query("SELECT 0; SELECT * FROM v", n=2).rows() == [(2,)]
    with pytest.raises(codims.QueryError, match='"n"'):
        db.query("SELECT * FROM v")
    with pytest.raises(codims.QueryError, match="no view"):
        codims.connect().query("SELECT * FROM v", n=3)
    db.query("DROP VIEW v")
    with pytest.raises(codims.QueryError, match="no view"):
        db.query("SELECT * FROM v")


@pytest.mark.parametrize(
    ("sql", "kind"),
    [("SELECT sqr(2)", codims.QueryError), ("SELECT * FROM 'absent.csv'", codims.DataError)],
)
def test_errors_have_the_text_of_the_command_line(db, command, sql, kind):
    with pytest.raises(kind) as raised:
        db.query(sql)
    assert f"error: {raised.value}\n" == command("query", sql, check=False).stderr
    assert str(raised.value).startswith(raised.value.message)
    assert traceback.format_exception(raised.value)[-1].startswith(f"codims.{kind.__name__}: ")
    assert pickle.loads(pickle.dumps(raised.value)).hint == raised.value.hint


def test_a_warning_points_at_the_caller(db):
    with pytest.warns(codims.QueryWarning, match='nothing read the parameter "spare"') as caught:
        db.query("SELECT 1", spare=2)
    assert caught[0].filename == __file__


def test_settings_are_checked_at_once():
    with pytest.raises(codims.UsageError, match="threads takes 1 to"):
        codims.connect(threads=0)
    with pytest.raises(codims.UsageError, match="memory takes a size"):
        codims.connect(memory="much")
    with pytest.raises(codims.DataError, match="plug-in"):
        codims.connect(plugins=["absent.so"])


def test_the_memory_limit_belongs_to_its_connection(db):
    sql = "SELECT i FROM range(2000000) ORDER BY -i"
    with pytest.raises(codims.ResourceError, match="limit of 2 MiB"):
        codims.connect(memory="2M").query(sql)
    assert len(db.query(sql)) == 2_000_000
    rows = 0
    for batch in db.batches(sql, 200_000):
        codims.connect(memory="2M")
        rows += len(batch)
    assert rows == 2_000_000


def test_batches_have_the_size_asked_for(db):
    parts = list(db.batches("SELECT i, 'w' || (i % 3) AS w FROM range(25000)", 10_000))
    assert [len(part) for part in parts] == [10_000, 10_000, 5_000]
    whole = pd.concat(part.to_pandas() for part in parts)
    assert whole.i.tolist() == list(range(25_000))
    assert whole.w.tolist() == [f"w{i % 3}" for i in range(25_000)]
    with pytest.raises(ValueError, match="at least one row"):
        db.batches("SELECT 1", 0)


def test_a_result_shows_its_ends_as_text_and_as_html(db):
    result = db.query("SELECT i, '<b>' AS \"<i>\" FROM range(1000)")
    lines = repr(result).splitlines()
    assert [lines[1].split(), lines[-2].split()] == [["0", "<b>"], ["999", "<b>"]]
    assert lines[-1] == "1,000 rows"
    page = result._repr_html_()
    assert "<td>999</td>" in page
    assert "<b>" not in page
    assert "<i>" not in page


def test_explain_gives_the_plan(db):
    result = db.query("EXPLAIN SELECT count(*) FROM range(10)")
    assert "Aggregate" in result.plan
    assert repr(result) == result.plan.rstrip()
