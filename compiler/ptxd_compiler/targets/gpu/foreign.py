"""Measures each entry of PTX that another compiler wrote."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ptxd._occupancy import most_threads_for
from ptxd.diagnostics import Diagnostic
from ptxd_compiler.artifact import Resources
from ptxd_compiler.errors import MAX_ERRORS, Code, CompileError, Problem
from ptxd_compiler.findings import Measurement, PtxEntry
from ptxd_compiler.targets.gpu.assemble import ToolchainError, to_cubin
from ptxd_compiler.targets.gpu.resources import reserved_shared_bytes

_NOT_CODE = re.compile(r'//[^\n]*|/\*.*?(?:\*/|\Z)|"[^"\n]*"', re.DOTALL)
_NAME = r"[A-Za-z_$%][\w$]*"
_ATTRIBUTE = r"(?:\.attribute\s*\((?:[^()]|\([^()]*\))*\)\s*)?"
_HEADING = re.compile(
    rf"\.(?P<kind>entry|func)\b\s*{_ATTRIBUTE}(?:\([^()]*\)\s*)?(?P<name>{_NAME})\s*"
    r"(?:\((?P<parameters>[^()]*)\))?(?P<directives>(?:\.pragma[^{;]*;|[^{;])*)(?P<end>[{;])"
)
_TYPE = r"\.([busf](\d+))\b"
_VARIABLE = re.compile(
    rf"\.(?P<space>const|global)\s+(?:\.align\s+\d+\s+)?(?:\.v(?P<lanes>\d)\s+)?\.[busf](?P<bits>\d+)\s+"
    rf"(?P<name>{_NAME})\s*(?P<extents>(?:\[\d*\])*)(?P<value>[^;]*);"
)
_BARRIER = re.compile(r"\bbar(?:rier)?(?:\.cta)?\.(?:sync|arrive|red[.\w]*\s+[%\w]+,)[.\w]*\s*([%\w]+)")
_BARRIERS_IN_A_BLOCK = 16
_COMPLAINT = re.compile(r"(?:line (\d+); )?(?:error|fatal) +: (.+)")


@dataclass(frozen=True)
class _Function:
    heading: re.Match[str]
    body: str
    mentions: frozenset[str]


def measure(ptx: str, arch: str, filename: str) -> Measurement:
    """Raises `CompileError` if NVIDIA's tools refuse the text, or it has no entry."""
    # Numba's text ends as a C string does.
    ptx = ptx.removeprefix("\ufeff").removesuffix("\0").replace("\r\n", "\n").replace("\r", "\n")
    # Comments go, since the assembler refuses any that is not ASCII. Lines keep their numbers.
    ptx = _NOT_CODE.sub(lambda found: found[0] if found[0][0] == '"' else _blank(found), ptx)
    code = _NOT_CODE.sub(_blank, ptx)
    if "\0" in ptx or not code.lstrip().startswith(".version"):
        raise _refusal(filename, "this is not PTX, which starts with `.version`", "send it as UTF-8 text")
    functions = dict(_functions(code))
    entries = [name for name, each in functions.items() if each.heading["kind"] == "entry"]
    if not entries:
        message, hint = "the PTX has no `.entry`", "only a kernel has resources; compile one"
        raise _refusal(filename, message, hint, Code.NO_SUCH_KERNEL)
    module = _Module(code, functions, _assembled(ptx, arch, filename), arch)
    return Measurement(entries=tuple(map(module.entry, entries)))


def _blank(found: re.Match[str]) -> str:
    return " " + "\n" * found[0].count("\n")


def _assembled(ptx: str, arch: str, filename: str) -> str:
    try:
        return to_cubin(ptx, arch)[1]
    except Problem as problem:
        raise _refusal(filename, problem.message, problem.hint, problem.code) from None
    except ToolchainError as error:
        complaints = _COMPLAINT.findall(str(error))[:MAX_ERRORS] or [("", str(error).strip())]
    lines = ptx.split("\n")
    raise CompileError(
        Diagnostic(
            code=Code.SYNTAX.value,
            message=f"the PTX does not assemble for {arch}: {text}",
            hint="it must be whole, with a `.target` and a `.version` that are not too new",
            file=filename,
            line=int(line) if line else None,
            source_line="".join(lines[int(line) - 1 : int(line)]) if line else None,
        )
        for line, text in complaints
    )


def _refusal(filename: str, message: str, hint: str, code: Code = Code.SYNTAX) -> CompileError:
    return CompileError([Diagnostic(code=code.value, message=message, hint=hint, file=filename)])


def _functions(code: str) -> Iterator[tuple[str, _Function]]:
    braces = re.compile("[{}]")
    position = 0
    while heading := _HEADING.search(code, position):
        position, depth = heading.end(), int(heading["end"] == "{")
        while depth and (brace := braces.search(code, position)):
            position, depth = brace.end(), depth + (1 if brace[0] == "{" else -1)
        if heading["end"] == "{":
            body = code[heading.end() : position]
            yield heading["name"], _Function(heading, body, frozenset(re.findall(_NAME, body)))


class _Module:
    """Shares the reports on a whole module out among its entries."""

    def __init__(self, code: str, functions: dict[str, _Function], log: str, arch: str) -> None:
        self._code = code
        self._functions = functions
        self._log = log
        self._arch = arch
        self._variables = {each["name"]: each for each in _VARIABLE.finditer(code)}
        spills = rf"properties for ({_NAME})\n.*?(\d+) bytes spill stores, (\d+) bytes spill loads"
        self._spills = {name: (int(stores), int(loads)) for name, stores, loads in re.findall(spills, log)}
        linked = rf"properties for '({_NAME})':\n.*?used (\d+) registers.*? (\d+) stack, (\d+) bytes smem"
        self._linked = {name: tuple(map(int, numbers)) for name, *numbers in re.findall(linked, log)}

    def entry(self, name: str) -> PtxEntry:
        heading = self._functions[name].heading
        parameters = re.findall(rf"{_TYPE}[^,\[]*(\[\d+\])?", heading["parameters"] or "")
        return PtxEntry(
            kernel=name,
            line=self._code.count("\n", 0, heading.start()) + 1,
            signature=f"({', '.join(kind + extent for kind, _, extent in parameters)})",
            resources=self._resources(name),
        )

    def _resources(self, name: str) -> Resources:
        reached = self._reached(name)
        registers, stack_bytes, shared_bytes = self._linked[name]
        spills = [self._spills[each] for each in reached if each in self._spills]
        bodies = [self._functions[each].body for each in reached if each in self._functions]
        resources = Resources(
            registers=registers,
            spill_store_bytes=sum(stores for stores, _ in spills),
            spill_load_bytes=sum(loads for _, loads in spills),
            stack_bytes=stack_bytes,
            shared_bytes=max(0, shared_bytes - reserved_shared_bytes(self._arch)),
            constant_bytes=sum(_constant_bytes(self._variables[x]) for x in reached if x in self._variables),
            barriers=max(map(_barriers, bodies)),
            max_threads_per_block=most_threads_for(registers),
            stack_unbounded=f"'{name}' cannot be statically determined" in self._log,
        )
        directives = self._functions[name].heading["directives"]
        if bounds := re.search(r"\.(?:max|req)ntid\s+(\d+(?:\s*,\s*\d+)*)", directives):
            declared = math.prod(map(int, bounds[1].split(",")))
            return replace(resources, max_threads_per_block=min(declared, resources.max_threads_per_block))
        return resources

    def _reached(self, entry: str) -> set[str]:
        """Functions and variables. A table of function pointers leads to each function in it."""
        reached, pending = {entry}, [entry]
        while pending:
            name = pending.pop()
            if name in self._functions:
                mentions = self._functions[name].mentions
            else:
                mentions = frozenset(re.findall(_NAME, self._variables[name]["value"]))
            for each in mentions - reached:
                is_callable = each in self._functions and self._functions[each].heading["kind"] == "func"
                if is_callable or each in self._variables:
                    reached.add(each)
                    pending.append(each)
        return reached


def _constant_bytes(variable: re.Match[str]) -> int:
    if variable["space"] != "const":
        return 0
    extents = [
        int(each or variable["value"].count(",") + 1)
        for each in re.findall(r"\[(\d*)\]", variable["extents"])
    ]
    return int(variable["bits"]) // 8 * int(variable["lanes"] or 1) * math.prod(extents)


def _barriers(body: str) -> int:
    """The linker misreports this. A barrier whose number is in a register may be any."""
    named = _BARRIER.findall(body)
    return max((int(each) + 1 if each.isdigit() else _BARRIERS_IN_A_BLOCK for each in named), default=0)
