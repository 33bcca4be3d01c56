"""Run the manual's commands and queries. CONTRIBUTING.md says how blocks are marked."""

import argparse
import csv
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pages import ROOT, all_pages, blocks_of
from sample_data import write_samples


class ExampleFailed(Exception):
    pass


def same_cell(a, b):
    try:
        return math.isclose(float(a), float(b), rel_tol=0.01)
    except ValueError:
        return a == b


def same_table(a, b):
    first, second = (list(csv.reader(text.splitlines())) for text in (a, b))
    return list(map(len, first)) == list(map(len, second)) and all(
        all(map(same_cell, x, y)) for x, y in zip(first, second, strict=True)
    )


def run_page(page, folder, build):
    """Returns how many blocks ran."""
    environment = os.environ | {
        "PATH": f"{build}:{os.environ['PATH']}",
        "HOME": str(folder),
        "CODIMS_HOME": str(folder / "home"),
    }

    def run(*command):
        return subprocess.run(
            command, cwd=folder, env=environment, input="", capture_output=True, text=True
        )

    count, printed = 0, ""
    try:
        for block in blocks_of(page):
            mark, _, name = (block.words or [""])[0].partition("=")
            if mark == "file":
                (folder / name).write_text(block.text)
            elif mark == "output":
                if not same_table(block.text, printed):
                    raise ExampleFailed(f"{block.place}: the output is\n{printed}")
            elif mark != "norun" and block.language in ("sh", "sql"):
                if block.language == "sh":
                    result = run("bash", "-euxo", "pipefail", "-c", block.text)
                else:
                    result = run("codims", "query", block.text, *block.words)
                if result.returncode != 0:
                    raise ExampleFailed(f"{block.place}: it failed\n{result.stderr}")
                count, printed = count + 1, result.stdout
    finally:
        for grid in set(re.findall(r"--grid ([\w.]+)", page.read_text())):
            run("codims", "grid", "down", "--grid", grid)
    return count


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder of the program")
    parser.add_argument("pages", type=Path, nargs="*", default=all_pages())
    arguments = parser.parse_args()
    build, count, faults = arguments.build.resolve(), 0, []
    with tempfile.TemporaryDirectory() as scratch:
        samples = Path(scratch, "samples")
        write_samples(samples, build / "codims")
        for page in arguments.pages:
            folder = shutil.copytree(samples, Path(scratch, "page"))
            (folder / "examples").symlink_to(ROOT / "examples")
            try:
                count += run_page(page.resolve(), folder, build)
            except ExampleFailed as fault:
                faults.append(str(fault))
            shutil.rmtree(folder)
    print(f"{count} blocks of the manual ran.")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
