import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import codims

ROOT = Path(__file__).parents[2]


def test_the_manual_runs():
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    names = {}
    for block in blocks:
        if "import pyvista" not in block or importlib.util.find_spec("pyvista"):
            exec(block, names)
    assert names["paths"]["point"].shape == (3002, 3)
    inside = codims.query("SELECT count(*) FROM t WHERE in_core(point, 0.5)", t=names["paths"])
    assert inside.rows() == [(1501,)]


def test_the_example_runs():
    script = ROOT / "examples/python/mixing.py"
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True)
    assert "left_domain" in done.stdout
    assert {path.name for path in Path().iterdir()} == {"paths.png", "speed.png"}
