"""Check that a folder includes only those above it in the table of docs/architecture.md."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def ordered_folders():
    page = (ROOT / "docs/architecture.md").read_text()
    section = page.split("## Folders")[1].split("\n## ")[0]
    return re.findall(r"^\| `(\w+)/` \|", section, re.MULTILINE)


def faults():
    folders = ordered_folders()
    allowed = {folder: folders[: i + 1] for i, folder in enumerate(folders)}
    allowed["examples"] = []  # a plug-in has only the installed headers, under <codims/>
    for folder in sorted(ROOT.glob("[!.]*/")):
        if folder.name.startswith("build"):
            continue
        for source in sorted(folder.rglob("*.[ch]pp")):
            name = source.relative_to(ROOT)
            if folder.name not in allowed:
                yield f"{name}: {folder.name}/ is not in the table"
                continue
            text = source.read_text()
            # Debian's fmt lets this pass, and conda-forge's does not.
            if "fmt::join" in text and "<fmt/ranges.h>" not in text:
                yield f"{name}: fmt::join needs <fmt/ranges.h>"
            for number, line in enumerate(text.splitlines(), 1):
                target = match[1] if (match := INCLUDE.match(line)) else ""
                top = target.split("/")[0]
                if ".." in target or (top in allowed and top not in allowed[folder.name]):
                    yield f"{name}:{number}: {folder.name}/ must not include {target}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
