"""The query processor: speed against DuckDB, and the eddy against fixed orders."""

import csv
import math
from dataclasses import replace
from functools import partial
from itertools import permutations

from harness import Row, check

# Keys are scattered by a multiplier, so that neighbouring rows do not share a cache line.
FACTS = """
WITH facts AS (
  SELECT i, (i * 7919) % 1000003 AS key, (i * 104729) % 1009 AS kind,
         ((i * 31) % 10007) * 1e-4 AS value
  FROM numbers)
"""

QUERIES = {
    "filter": "SELECT count(*), sum(value) FROM facts WHERE key < 500000 AND value > 25e-2",
    "group-few": """
        SELECT kind, count(*), sum(value), max(key) FROM facts GROUP BY kind ORDER BY kind""",
    "group-many": """
        SELECT count(*), sum(n * n), sum(total * key) FROM
          (SELECT key, count(*) AS n, sum(value) AS total FROM facts GROUP BY key) totals""",
    "join": """
        SELECT count(*), sum(value * weight) FROM facts JOIN
          (SELECT (j.range * 613) % 1000003 AS id, j.range % 100 AS weight FROM range(900000) j) d
          ON key = id""",
}

SETTINGS = ["", "SET eddy = false;"]

# Cheap or costly, and passing few rows or most.
FOUR_PREDICATES = [
    "(i * 7919) % 1009 < 100",
    "(i * 104729) % 1013 < 900",
    "sin(i * 37e-2) * cos(i * 11e-2) > 5e-1",
    "ln(i + 2) * cos(i * 73e-2) < 14",
]


def flipping_predicates(rows):
    """Equally costly. Each passes few rows in one half of the data, and all in the other."""
    return [
        f"abs(sin(i * 11e-1) * cos(i * 7e-1)) < 1e-2 + i / {rows // 2}",
        f"abs(sin(i * 17e-1) * cos(i * 3e-1)) < 101e-2 - i / {rows // 2}",
    ]


class Numbers:
    """Runs queries over the table `numbers(i)`."""

    def __init__(self, bench, rows):
        self.bench, self.rows = bench, rows // 50 if bench.quick else rows

    def duckdb(self, query):
        bench = self.bench
        options = ["--rows", self.rows, "--threads", bench.threads, "--repeats", bench.repeats]
        return bench.script("peer_duckdb.py", query, *options, python=bench.duckdb_python)

    def seconds(self, query, expected, settings=""):
        view = f"CREATE VIEW numbers AS SELECT i FROM range({self.rows});"
        run = self.bench.best("query", settings + view + query)
        rows = list(csv.reader(run.output.splitlines()))[1:]
        check(len(rows) == len(expected), f"{len(rows)} rows, where DuckDB has {len(expected)}")
        for ours, theirs in zip(rows, expected, strict=True):
            check(all(map(agree, ours, theirs)), f"the row {ours}, where DuckDB has {theirs}")
        return run.seconds

    def slowest_eddy_and_best_fixed(self, predicates):
        queries = [
            "SELECT count(*), sum(i) FROM numbers WHERE " + " AND ".join(order)
            for order in permutations(predicates)
        ]
        expected = self.duckdb(queries[0])["rows"]
        # The runs are short, so they take turns: a busy second then spoils no order's best time.
        once = Numbers(replace(self.bench, repeats=1, quick=False), self.rows)
        rounds = [
            [once.seconds(query, expected, setting) for query in queries for setting in SETTINGS]
            for _ in range(2 * self.bench.repeats)
        ]
        best = [min(times) for times in zip(*rounds, strict=True)]
        eddy, fixed = max(best[0::2]), min(best[1::2])
        return eddy, fixed


def agree(text, expected):
    if isinstance(expected, int):
        return text == str(expected)
    return math.isclose(float(text), expected, rel_tol=1e-9)


def against_duckdb(name, bench):
    numbers, query = Numbers(bench, 20_000_000), FACTS + QUERIES[name]
    peer = numbers.duckdb(query)
    ours = numbers.seconds(query, peer["rows"])
    against, ratio = f"{peer['seconds']:.3g} s, duckdb {peer['version']}", ours / peer["seconds"]
    yield Row(f"{name}, time", f"{ours:.3g} s", against, ratio, "x", "as DuckDB", at_most=2)


def eddy_row(what, eddy, fixed, figure, **target):
    against = f"{fixed:.3g} s, best fixed order"
    return Row(what, f"{eddy:.3g} s", against, figure, "x", "as DuckDB", **target)


def written_order(bench):
    eddy, fixed = Numbers(bench, 20_000_000).slowest_eddy_and_best_fixed(FOUR_PREDICATES)
    yield eddy_row("worst written order, time", eddy, fixed, eddy / fixed, at_most=1.2)


def flip(bench):
    numbers = Numbers(bench, 20_000_000)
    eddy, fixed = numbers.slowest_eddy_and_best_fixed(flipping_predicates(numbers.rows))
    yield eddy_row("flipping data, speed-up", eddy, fixed, fixed / eddy, at_least=1.3)


BENCHMARKS = {name: partial(against_duckdb, name) for name in QUERIES} | {
    "written-order": written_order,
    "flip": flip,
}
