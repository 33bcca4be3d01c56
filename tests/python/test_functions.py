import os

import numpy as np
import pytest

import codims


def test_a_function_gets_whole_batches_without_nulls(db):
    sizes = []

    @db.function
    def halved(values):
        sizes.append(len(values))
        return values / 2

    result = db.query("SELECT sum(halved(nullif(i, 1))) FROM range(20000)")
    assert result.rows() == [((sum(range(20_000)) - 1) / 2,)]
    assert sum(sizes) == 19_999
    assert len(sizes) < 20


def test_each_type_goes_in_and_out(db):
    db.function(lambda point: point[:, ::-1], name="mirrored", returns="vec3")
    db.function(lambda a, b: a > b, name="above", returns=bool)
    db.function(lambda words: [len(word) for word in words], name="size_of", returns=int)
    db.function(lambda flags: np.where(flags, "yes", None), name="said", returns=str)
    db.function(lambda whole: whole, name="widened")
    db.function(lambda whole: [None] * len(whole), name="unknown", returns=int)
    result = db.query(
        "SELECT mirrored(vec3(i, 2, 3)), size_of('ab' || i), said(i = 2), widened(i), unknown(i) "
        "FROM range(3) WHERE above(i, 0.5)"
    )
    assert result.rows() == [([3, 2, 1], 3, None, 1.0, None), ([3, 2, 2], 3, "yes", 2.0, None)]
    assert list(result.types.values()) == ["VEC3", "INTEGER", "TEXT", "REAL", "INTEGER"]


def test_a_function_can_be_defined_again(db):
    db.function(np.negative, name="f")
    db.query("CREATE VIEW v AS SELECT f(4) AS value")
    db.function(np.sqrt, name="F")
    assert db.query("SELECT * FROM v").rows() == [(2,)]


def test_a_function_may_run_a_query(db):
    db.function(lambda x: db.query("SELECT value + 1 AS y FROM x", x=x)["y"], name="next_of")
    assert db.query("SELECT sum(next_of(i)) FROM range(10000)").rows() == [(50_005_000,)]


def test_an_exception_is_the_cause_of_the_error(db):
    db.function(lambda x: 1 // 0, name="broken")
    with pytest.raises(codims.QueryError, match='"broken" failed: ZeroDivisionError') as raised:
        db.query("SELECT broken(i) FROM range(10)")
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
    assert "^^^^^^" in str(raised.value)


@pytest.mark.parametrize(
    ("compute", "returns", "words"),
    [
        (lambda x: x[1:], float, r"shape \(10,\), not \(9,\)"),
        (lambda x: None, float, "shape"),
        (lambda x: x, "vec3", r"shape \(10, 3\)"),
        (lambda x: x / 2, int, "returned REAL values"),
        (lambda x: x.astype(str), float, "returned TEXT values"),
        (lambda x, y: x, float, "missing 1 required"),
    ],
)
def test_a_wrong_result_is_refused(db, compute, returns, words):
    db.function(compute, name="f", returns=returns)
    with pytest.raises(codims.QueryError, match=words):
        db.query("SELECT f(i) FROM range(10)")


def test_a_wrong_definition_changes_nothing(db):
    for name in ("sqrt", "sum", "range"):
        with pytest.raises(codims.UsageError, match="is taken"):
            db.function(np.negative, name=name)
    with pytest.raises(ValueError, match="give it name"):
        db.function(lambda x: x)
    with pytest.raises(ValueError, match="returns float"):
        db.function(np.negative, returns=list)
    assert db.query("SELECT sqrt(4)").rows() == [(2,)]


@pytest.mark.skipif("CODIMS_SPEED_PLUGIN" not in os.environ, reason="no plug-in is given")
def test_a_plugin_stays_loaded_beside_functions():
    db = codims.connect(plugins=[os.environ["CODIMS_SPEED_PLUGIN"]])
    db.function(np.negative)
    assert db.query("SELECT negative(speed(3, 4))").rows() == [(-5,)]
