"""Check that each link and source path in the manual leads somewhere, and each page is indexed."""

import re
import sys

from pages import ROOT, all_pages, prose_of

LINK = re.compile(r'\]\(([^)\s]+)\)|\b(?:src|href)="([^"]+)"')
SOURCE_PATH = re.compile(r"`((\w+)/[\w/.-]*)`")


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def links_of(page):
    for match in LINK.finditer(prose_of(page)):
        link = match[1] or match[2]
        if "://" not in link:
            name, _, anchor = link.partition("#")
            yield link, (page.parent / name).resolve() if name else page, anchor


def faults():
    folders = {folder.parent.name for folder in ROOT.glob("*/CMakeLists.txt")}
    folders |= {"apps", "docs", "examples"}
    indexed = {target for _, target, _ in links_of(ROOT / "docs/README.md")}
    for page in all_pages():
        name = page.relative_to(ROOT)
        if page.parent != ROOT and page.name != "README.md" and page not in indexed:
            yield f"{name} is not in docs/README.md"
        for link, target, anchor in links_of(page):
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                yield f"{name}: {link} leads nowhere"
        for path, top in SOURCE_PATH.findall(prose_of(page)):
            source = ROOT / path
            is_module = source.with_suffix(".cpp").exists()
            if top in folders and "NAME" not in path and not (source.exists() or is_module):
                yield f"{name}: {path} does not exist"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
