"""The README and the pages under `docs/`, as code blocks, links and anchors."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from live_service import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@dataclass
class Block:
    page: str
    language: str
    text: str
    # What its section says before it.
    prose: str
    # A `json` or `text` block that follows it with no words between shows its output.
    output: str | None = None


def _tokens(page: Path) -> list[Token]:
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def blocks(page: Path) -> list[Block]:
    found: list[Block] = []
    prose, previous = "", ""
    for token in _tokens(page):
        if token.type == "heading_open":
            prose = ""
        elif token.type == "inline":
            prose += token.content + "\n"
        elif token.type == previous == "fence" and token.info in ("json", "text"):
            found[-1].output = token.content
        elif token.type in ("fence", "code_block"):
            found.append(Block(page.name, token.info, token.content, prose))
        previous = token.type
    return found


def links(page: Path) -> Iterator[str]:
    for token in _tokens(page):
        for each in (token, *(token.children or ())):
            if each.type in ("link_open", "image"):
                yield each.attrGet("href") or each.attrGet("src")
            elif each.type in ("html_block", "html_inline"):
                yield from re.findall(r'(?:href|src|srcset)="([^"]+)"', each.content)


def anchors(page: Path) -> set[str]:
    """As GitHub names them."""
    tokens = _tokens(page)
    headings = (tokens[at + 1].content for at, each in enumerate(tokens) if each.type == "heading_open")
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}
