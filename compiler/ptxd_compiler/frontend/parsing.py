"""Text to syntax trees, with every failure as a diagnostic."""

import ast
import re
import warnings

from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.source import Source, Span, split_lines

_FORBIDDEN = re.compile("[\0\ud800-\udfff]")
# What people write when they port CUDA C++, and Python's way to say it.
_HABITS_OF_C = {
    r"^\s*(//|/\*)|;\s*//": "a comment starts with `#`",
    r"\bfor\s*\(.*;": "write the loop as `for i in range(start, stop, step):`",
    r"&&": "write `and` for `&&`",
    r"\|\|": "write `or` for `||`",
    r"\belse\s+if\b": "write `elif` for `else if`",
    r"!(?!=)": "write `not x` for `!x`",
    r"[\w\]](\+\+|--)\s*([;)\]]|$)": "write `i += 1` for `i++`, and `i -= 1` for `i--`, as a statement",
    r"(?<![\w.])(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?[fF]\b": "write `float32(1.5)` for `1.5f`",
    r"\?.*:": "write `a if condition else b` for `condition ? a : b`",
    r"^\s*__shared__\b": "write `tile = cuda.shared.array(shape, dtype)`",
    r"^\s*(const|unsigned|int|long|float|double|bool|auto|size_t)\s+\w": (
        "a variable needs no declared type: write `x = 0`, or `x = float32(0)` to choose one"
    ),
}


def make_source(filename: str, text: str, first_line: int = 1) -> Source:
    """A source whose text can be parsed and shown. Raises `Problem` for a character that cannot."""
    text = text.removeprefix("\ufeff")
    filename = _FORBIDDEN.sub("\ufffd", filename)
    if not (found := _FORBIDDEN.search(text)):
        return Source(filename, text, first_line)
    source = Source(filename, _FORBIDDEN.sub("\ufffd", text), first_line)
    lines = split_lines(text[: found.start()])
    span = _place(source, first_line + len(lines) - 1, len(lines[-1]) + 1)
    what = "a NUL character" if found.group() == "\0" else "half of a surrogate pair"
    raise Problem(Code.SYNTAX, f"the source contains {what}", "save the file as UTF-8 text", span)


def parse_module(source: Source) -> ast.Module:
    """The tree of a whole file."""
    return _parse(source, source.text, source.first_line)


def parse_function(source: Source, column: int) -> ast.FunctionDef | ast.Lambda:
    """The function whose text starts `column` characters into the source's first line.

    It keeps the lines and columns that it has in the user's file.
    """
    indent = source.text[:column]
    text = source.text[column:]
    if re.match(r"\s*lambda\b", text):
        wrapped = f"(\n{' ' * len(indent.encode())}{text}\n)"
    elif indent or text.startswith((" ", "\t")):
        wrapped = f"if 1:\n{source.text}"
    else:
        wrapped = f"\n{text}"
    match _parse(source, wrapped, source.first_line - 1).body:
        case [ast.FunctionDef() as node] | [ast.If(body=[ast.FunctionDef() as node])]:
            return node
        case [ast.Expr(value=ast.Lambda() as function)]:
            return function
    raise ValueError("its `source` must be one `def` or one `lambda`")


def _parse(source: Source, text: str, first_line: int) -> ast.Module:
    """The tree of `text`, whose first line counts as line `first_line` of the source."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except SyntaxError as error:
        line = (error.lineno or 1) + first_line - 1
        end = error.end_offset if error.end_lineno == error.lineno else None
        span = _place(source, line, error.offset or 1, end)
        hint = _hint(error, source.line(line))
        raise Problem(Code.SYNTAX, f"this is not valid Python: {error.msg}", hint, span) from None
    except (RecursionError, MemoryError):
        lines = split_lines(text)
        # The parser does not say where, and the longest line is nearly always the place.
        span = _place(source, first_line + lines.index(max(lines, key=len)), 1)
        hint = "split the longest expression or `elif` chain into several statements"
        raise Problem(Code.SYNTAX, "the source is nested too deeply to parse", hint, span) from None
    return tree if first_line == 1 else ast.increment_lineno(tree, first_line - 1)


def _hint(error: SyntaxError, line: str) -> str:
    if isinstance(error, TabError):
        return "indent with spaces only"
    if isinstance(error, IndentationError):
        return "indent every line of a block by the same amount, and by more than the line that opens it"
    if "too many" in error.msg:
        return "split this into several statements or functions"
    if "never closed" in error.msg or "unterminated" in error.msg:
        return "add the closing bracket or quote"
    code = re.sub(r"""'[^']*'|"[^"]*"|#.*""", "", line[:500])
    for pattern, hint in _HABITS_OF_C.items():
        if re.search(pattern, code):
            return hint
    return "correct the syntax here or just before; `python -m py_compile FILE` checks a file"


def _place(source: Source, line: int, column: int, end_column: int | None = None) -> Span:
    text = source.line(line)
    start = max(column - 1, 0)
    end = max(start + 1, (end_column or 0) - 1)
    node = ast.Pass(
        lineno=line,
        end_lineno=line,
        col_offset=len(text[:start].encode()),
        end_col_offset=len(text[:end].encode()),
    )
    return Span(source, node)
