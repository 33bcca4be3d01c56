"""Time DuckDB on writing the rows of a CSV file of paths, which it holds in memory, as CSV.

    python peer_csv.py PATHS.csv --threads N --repeats N

Prints one JSON line.
"""

import argparse
import json
import time
from pathlib import Path

import duckdb


def main() -> None:
    parser = argparse.ArgumentParser(description="Time DuckDB on writing paths as CSV.")
    parser.add_argument("paths", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    output = args.paths.with_suffix(".copy.csv")
    times = []
    with duckdb.connect(config={"threads": args.threads}) as database:
        database.execute("CREATE TABLE paths AS FROM read_csv(?)", [str(args.paths)])
        for _ in range(args.repeats):
            start = time.perf_counter()
            database.table("paths").write_csv(str(output))
            times.append(time.perf_counter() - start)
            output.unlink()
        rows = database.table("paths").shape[0]
    print(json.dumps({"version": duckdb.__version__, "rows": rows, "seconds": min(times)}))


if __name__ == "__main__":
    main()
