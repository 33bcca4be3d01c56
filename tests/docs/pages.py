"""The manual's pages, as prose and fenced blocks."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r"^```(.*?)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    place: str
    language: str
    words: list[str]
    text: str


def all_pages():
    return sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def prose_of(page):
    return FENCE.sub("", page.read_text())


def blocks_of(page):
    text = page.read_text()
    for match in FENCE.finditer(text):
        line = text.count("\n", 0, match.start()) + 1
        language, *words = shlex.split(match[1]) or [""]
        yield Block(f"{page.relative_to(ROOT)}:{line}", language, words, match[2])
