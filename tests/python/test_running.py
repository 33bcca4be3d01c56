import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import codims
from codims import _native, _options
from shapes import assert_rotates, rotating_tetrahedra

ENDLESS = "SELECT i FROM range(1000000000000000)"
ENDLESS_SUM = f"SELECT sum(sqrt(i)) FROM ({ENDLESS})"


def run_script(text):
    done = subprocess.run([sys.executable, "-c", text], capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_ctrl_c_stops_a_query_and_the_connection_lives_on():
    """That `progress` is called at all shows that the engine does not hold the GIL."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    pending = [signal.SIGINT]
    db = codims.connect(progress=lambda _: pending and signal.raise_signal(pending.pop()))
    try:
        with pytest.raises(KeyboardInterrupt):
            db.query(f"COPY ({ENDLESS_SUM}) TO 'sum.csv'")
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert os.listdir() == []
    assert db.query("SELECT 1").rows() == [(1,)]


def test_cancel_raises_in_the_thread_that_waits():
    db = codims.connect(threads=1, progress=lambda _: db.cancel())
    with pytest.raises(codims.CancelledError):
        db.query(ENDLESS_SUM)


def test_batches_may_be_left_unread_and_other_queries_run_between_them(db):
    for batch in db.batches(ENDLESS, 5):
        if db.query("SELECT max(i) FROM batch", batch=batch).rows() == [(14,)]:
            break
    jobs = db.query("SELECT status FROM codims_jobs WHERE statement = $text", text=ENDLESS)
    assert jobs.rows()[-1] == ("cancelled",)


def test_batches_that_are_cut_short_say_so(db):
    batches = db.batches(ENDLESS, 5)
    next(batches)
    db.close()
    with pytest.raises(codims.CancelledError):
        next(batches)


def test_python_ends_cleanly_in_the_middle_of_a_query():
    script = f"""
import codims
codims.function(lambda i: i, name="same")
batches = codims.batches("SELECT same(i) FROM ({ENDLESS})", 10)
print(len(next(batches)))
"""
    assert run_script(script) == "10\n"


def test_threads_share_a_connection(db):
    def work(n):
        db.query(f"CREATE VIEW v{n} AS SELECT count(*) FROM range({n})")
        assert_rotates(db, rotating_tetrahedra())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(12)))
    assert [db.query(f"SELECT * FROM v{n}").rows()[0][0] for n in range(12)] == list(range(12))


def test_other_processes_can_query():
    script = """
import multiprocessing, codims
with multiprocessing.get_context("spawn").Pool(1) as pool:
    print(pool.apply(eval, ["__import__('codims').query('SELECT sum(i) FROM range(5)')"]).rows())
"""
    assert run_script(script) == "[(10,)]\n"


def test_a_reader_that_is_collected_on_the_engines_thread_is_cancelled():
    script = f"""
import gc, threading, codims
gc.disable()
dropped, collected = threading.Event(), threading.Event()

def same(i):
    dropped.wait()
    gc.collect()
    collected.set()
    return i

db = codims.connect(threads=1)
db.function(same)
cycle = [db.batches("SELECT 1; SELECT sum(same(i)) FROM ({ENDLESS})")]
cycle.append(cycle)
next(cycle[0])
del cycle
dropped.set()
print(collected.wait())
"""
    assert run_script(script) == "True\n"


def test_importing_loads_no_optional_package():
    script = "import codims, sys; print({'pandas', 'pyvista', 'vtkmodules'} & set(sys.modules))"
    assert run_script(script) == "set()\n"


@pytest.mark.parametrize("name", ["trace", "render", "isosurface", "info", "upload"])
def test_the_typed_options_exist_and_are_documented(name):
    typed = getattr(_options, f"{name.title()}Options").__annotations__.keys()
    for option in typed - _options.RunOptions.__annotations__.keys():
        assert f"{option}: {_native.help_of(name)[option]}" in getattr(codims, name).__doc__


def test_a_child_that_is_forked_between_queries_runs_its_own():
    """Each fork comes while the engine's threads would still be looking for work."""
    text = """
import os, warnings, codims
warnings.simplefilter("ignore")
db = codims.connect(threads=4)
total = lambda: db.query("SELECT sum(i) FROM range(200000)").rows()[0][0]
for _ in range(20):
    expected = total()
    if (child := os.fork()) == 0:
        os._exit(total() != expected)
    assert os.waitpid(child, 0)[1] == 0
"""
    run_script(text)


def test_a_child_that_is_forked_during_a_query_gets_an_error():
    text = f"""
import os, warnings, codims
warnings.simplefilter("ignore")
db = codims.connect()
batches = db.batches({ENDLESS!r}, 10)
next(batches)
if (child := os.fork()) == 0:
    try:
        db.query("SELECT 1")
    except codims.ResourceError as error:
        print(error.message, flush=True)
    os._exit(0)
os.waitpid(child, 0)
"""
    assert "forked while its parent ran a query" in run_script(text)


def test_a_file_that_is_cut_during_a_query_raises_an_error(tmp_path):
    path = tmp_path / "a_256x256x64_uint8.raw"
    path.write_bytes(bytes(256 * 256 * 64))
    db = codims.connect(threads=1)

    @db.function
    def cut(values):
        os.truncate(path, 10)
        return values

    with pytest.raises(codims.DataError, match="changed while it was being read"):
        db.query("SELECT sum(cut(value)) FROM $path", path=path)
    assert db.query("SELECT 1").rows() == [(1,)]
