"""Source files, and places in them."""

import ast
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple


def split_lines(text: str) -> list[str]:
    """`str.splitlines` also splits at form feeds, which Python's parser does not."""
    return re.split(r"\r\n|\r|\n", text)


@dataclass(frozen=True, eq=False)
class Source:
    """The text of a file, or of the part of one that starts at `first_line`."""

    filename: str
    text: str
    first_line: int = 1
    # The compiler's own library: errors and line information name the user's call instead.
    is_library: bool = False

    @cached_property
    def _lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def expressions_may_assign(self) -> bool:
        """In most files none can, and then the search for variables skips them all."""
        return ":=" in self.text or "nonlocal" in self.text

    def line(self, number: int) -> str:
        index = number - self.first_line
        return self._lines[index] if 0 <= index < len(self._lines) else ""

    def column(self, line: int, byte_offset: int) -> int:
        """The column in characters, from 1, of an offset that the parser gives in UTF-8 bytes."""
        return len(self.line(line).encode()[:byte_offset].decode(errors="ignore")) + 1


class Span(NamedTuple):
    """The text of one AST node."""

    source: Source
    node: ast.AST

    @property
    def line(self) -> int:
        return getattr(self.node, "lineno", self.source.first_line)

    def location(self) -> dict[str, Any]:
        """The fields of a diagnostic or a note that point here."""
        line = self.line
        end_line = getattr(self.node, "end_lineno", None) or line
        return {
            "file": self.source.filename,
            "line": line,
            "column": self.source.column(line, getattr(self.node, "col_offset", 0)),
            "end_line": end_line,
            "end_column": self.source.column(end_line, getattr(self.node, "end_col_offset", None) or 0),
            "source_line": self.source.line(line),
        }

    @property
    def text(self) -> str:
        """The source text for a message: its first line, cut if it is long."""
        place = self.location()
        is_whole = place["end_line"] == place["line"]
        text: str = place["source_line"][place["column"] - 1 : place["end_column"] - 1 if is_whole else None]
        return text if is_whole and len(text) <= 60 else text[:57].rstrip() + "..."
