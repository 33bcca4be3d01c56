import os
import shutil
import subprocess

import pytest

import codims


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    os.environ["CODIMS_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def db():
    with codims.connect(threads=2) as connection:
        yield connection


@pytest.fixture(scope="session")
def command():
    """Runs the codims command, and returns the finished process."""
    program = os.environ.get("CODIMS_PROGRAM") or shutil.which("codims")

    def run(*arguments, check=True):
        done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done

    return run


def pytest_terminal_summary(terminalreporter):
    """In the form of doctest's line, which `./run test` adds up."""
    count = {outcome: len(reports) for outcome, reports in terminalreporter.stats.items()}
    passed, failed = count.get("passed", 0), count.get("failed", 0) + count.get("error", 0)
    terminalreporter.write_line(
        f"[pytest] test cases: {passed + failed} | {passed} passed | {failed} failed"
    )
