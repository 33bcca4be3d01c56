"""Time DuckDB on a query over the table `numbers(i)` and print one JSON line.

    python peer_duckdb.py QUERY --rows N [--threads N] [--repeats N]

DuckDB's range() runs on one thread, so the query is also timed on a stored table of the same
numbers, which all threads scan. Filling that table is not counted, and the faster time is given.
"""

import argparse
import json
import time

import duckdb


def main():
    parser = argparse.ArgumentParser(description="Time DuckDB on generated rows.")
    parser.add_argument("query")
    parser.add_argument("--rows", type=int, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    times = []
    for kind in ("VIEW", "TABLE"):
        with duckdb.connect(config={"threads": args.threads}) as database:
            database.execute("SET integer_division = true")
            database.execute(f"CREATE {kind} numbers AS SELECT i FROM range({args.rows}) t(i)")
            for _ in range(args.repeats):
                start = time.perf_counter()
                rows = database.execute(args.query).fetchall()
                times.append(time.perf_counter() - start)
    print(json.dumps({"version": duckdb.__version__, "seconds": min(times), "rows": rows}))


if __name__ == "__main__":
    main()
