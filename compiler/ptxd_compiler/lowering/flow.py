"""The blocks of one LLVM function, and what is known on every path to each."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ptxd_compiler.lowering.values import LIMITS, Bounds, Value

_NEGATED = {"eq": "ne", "ne": "eq", "slt": "sle", "sle": "slt", "ult": "ule", "ule": "ult"}


class Block:
    """Jumps pass arguments, which become phis."""

    __slots__ = ("depth", "dominator", "end", "guard", "incoming", "learnt", "lines", "name", "phis")

    def __init__(self, name: str) -> None:
        self.name = name
        self.lines: list[str] = []
        self.end: str | None = None
        self.incoming: list[tuple[Block, Sequence[Value]]] = []
        self.phis: list[tuple[int, Value]] = []
        # The condition of the last branch to it, and the way that it went.
        self.guard: tuple[Value, bool] | None = None
        self.dominator = self
        self.depth = 0
        # What it adds to its dominator's knowledge: a key, the old entry and the new one.
        self.learnt: list[tuple[str, Any, Any]] = []

    def mark_back_edges(self, metadata: str) -> None:
        for source, _ in self.incoming[1:]:
            if source.end and "!llvm.loop" not in source.end:
                source.end += metadata


class Flow:
    """Code that follows a jump or a return, with no block entered, is dropped."""

    def __init__(self) -> None:
        self.count = 0
        self.block = Block("entry")
        self.allocas: list[str] = []
        # What gives each register its value, unless that is a phi.
        self.instructions: dict[str, str] = {}
        # Follows each instruction, and names its source line.
        self.suffix = ""
        self._blocks = [self.block]
        # The register of each expression, and the narrowed bounds of each register.
        self._known: dict[str, Any] = {}

    @property
    def is_live(self) -> bool:
        return self.block.end is None

    def fresh(self, prefix: str = "%v") -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def new_block(self) -> Block:
        return Block(self.fresh("b"))

    def do(self, instruction: str) -> None:
        if self.block.end is None:
            self.block.lines.append(instruction + self.suffix)

    def emit(self, type: str, instruction: str, bounds: Bounds | None = None) -> Value:
        name = self.fresh()
        self.instructions[name] = instruction
        self.do(f"{name} = {instruction}")
        return Value(type, name, bounds)

    def pure(self, type: str, instruction: str, bounds: Bounds | None = None, *origin: Any) -> Value:
        """An instruction with no effects, which is left out if every path here has run it."""
        key = instruction.replace(" nsw", "", 1)
        name = self._known.get(key)
        if name is None:
            name = self.fresh()
            self.instructions[name] = instruction
            self.do(f"{name} = {instruction}")
            self._learn(key, name)
        return Value(type, name, bounds, origin)

    def bounds(self, value: Value) -> Bounds:
        narrowed = self._known.get(value.text)
        if narrowed is None:
            return value.bounds
        low, high = max(narrowed[0], value.bounds[0]), min(narrowed[1], value.bounds[1])
        return (low, high) if low <= high else value.bounds

    def constant(self, value: Value) -> int | None:
        low, high = self.bounds(value)
        return low if low == high else None

    def end(self, terminator: str) -> None:
        if self.is_live:
            self.block.end = terminator + self.suffix

    def jump(self, target: Block, arguments: Sequence[Value] = ()) -> None:
        self._link(target, arguments, None)
        self.end(f"br label %{target.name}")

    def branch(
        self,
        condition: Value,
        if_true: Block,
        if_false: Block,
        arguments: tuple[Sequence[Value], Sequence[Value]] = ((), ()),
    ) -> None:
        if (known := self.constant(condition)) is not None:
            self.jump(if_true if known else if_false, arguments[not known])
            return
        self._link(if_true, arguments[0], (condition, True))
        self._link(if_false, arguments[1], (condition, False))
        self.end(f"br {condition}, label %{if_true.name}, label %{if_false.name}")

    def _link(self, target: Block, arguments: Sequence[Value], guard: tuple[Value, bool] | None) -> None:
        if self.is_live:
            target.incoming.append((self.block, [each.within(*self.bounds(each)) for each in arguments]))
            target.guard = guard

    def enter(self, block: Block) -> list[Value] | None:
        """Continue at a block that all its jumps have reached. Gives its arguments, or None if none did."""
        if not block.incoming:
            return None
        source, arguments = block.incoming[-1]
        if len(block.incoming) == 1 and block.guard is None:
            self._move(source)
            source.end = None
            return list(arguments)
        for other, _ in reversed(block.incoming):
            source = _common_dominator(source, other)
        self._start(block, source)
        if len(block.incoming) == 1 and block.guard:
            self._assume(*block.guard)
        return [self._merge(block, index) for index in range(len(arguments))]

    def enter_loop(self, header: Block, bounds: Sequence[Bounds | None] = ()) -> list[Value] | None:
        """Continue at a block that later code will jump back to. The caller vouches for `bounds`."""
        if not header.incoming:
            return None
        ((source, arguments),) = header.incoming
        self._start(header, source)
        for index, each in enumerate(arguments):
            header.phis.append((index, Value(each.type, self.fresh(), bounds[index] if bounds else None)))
        return [phi for _, phi in header.phis]

    def _merge(self, block: Block, index: int) -> Value:
        values = [arguments[index] for _, arguments in block.incoming]
        first = values[0]
        bounds = min(each.bounds[0] for each in values), max(each.bounds[1] for each in values)
        if all(each.text == first.text for each in values):
            # An origin's operands carry the bounds of the path that made it.
            is_shared = all(each.origin is first.origin for each in values)
            return Value(first.type, first.text, bounds, first.origin if is_shared else ())
        block.phis.append((index, Value(first.type, self.fresh(), bounds)))
        return block.phis[-1][1]

    def _start(self, block: Block, dominator: Block) -> None:
        self._move(dominator)
        block.dominator, block.depth = dominator, dominator.depth + 1
        self._blocks.append(block)
        self.block = block

    def _move(self, to: Block) -> None:
        """Swap the knowledge of the current block for that of another."""
        common = _common_dominator(self.block, to)
        while self.block is not common:
            for key, old, _ in reversed(self.block.learnt):
                self._known[key] = old
            self.block = self.block.dominator
        self.block = to
        path = []
        while to is not common:
            path.append(to)
            to = to.dominator
        for block in reversed(path):
            self._known.update((key, new) for key, _, new in block.learnt)

    def _learn(self, key: str, entry: Any) -> None:
        if self.block.end is None:
            self.block.learnt.append((key, self._known.get(key), entry))
            self._known[key] = entry

    def _assume(self, condition: Value, holds: bool) -> None:
        self._narrow(condition, int(holds), int(holds))
        match condition.origin:
            case ("not", operand):
                self._assume(operand, not holds)
            case ("and" | "or" as operation, left, right) if holds == (operation == "and"):
                self._assume(left, holds)
                self._assume(right, holds)
            case ("icmp", predicate, left, right):
                self._relate(*((predicate, left, right) if holds else (_NEGATED[predicate], right, left)))

    def _relate(self, predicate: str, left: Value, right: Value) -> None:
        (left_low, left_high), (right_low, right_high) = self.bounds(left), self.bounds(right)
        if predicate == "eq":
            self._narrow(left, right_low, right_high)
            self._narrow(right, left_low, left_high)
        elif predicate == "ne":
            for value, excluded in ((left, self.constant(right)), (right, self.constant(left))):
                low, high = self.bounds(value)
                self._narrow(value, low + (low == excluded), high - (high == excluded))
        elif predicate[0] == "s" or right_low >= 0:
            gap = predicate.endswith("t")
            left_low = left_low if predicate[0] == "s" else max(left_low, 0)
            self._narrow(left, left_low, right_high - gap)
            self._narrow(right, left_low + gap, right_high)

    def _narrow(self, value: Value, low: int, high: int) -> None:
        old = self.bounds(value)
        new = max(low, old[0]), min(high, old[1])
        if new != old and new[0] <= new[1] and value.type in LIMITS:
            self._learn(value.text, new)
            if value.made_by("sext"):
                self._narrow(value.origin[1], *new)

    def render(self, heading: str) -> str:
        lines = [f"define {heading} {{"]
        for block in self._blocks:
            lines.append(f"{block.name}:")
            body = list(self.allocas) if block.depth == 0 else []
            for index, phi in block.phis:
                edges = ", ".join(f"[{values[index].text}, %{at.name}]" for at, values in block.incoming)
                body.append(f"{phi.text} = phi {phi.type} {edges}")
            assert block.end is not None
            lines.append("  " + "\n  ".join((*body, *block.lines, block.end)))
        return "\n".join(lines) + "\n}"


def _common_dominator(first: Block, second: Block) -> Block:
    while first is not second:
        first, second = (first.dominator, second) if first.depth > second.depth else (first, second.dominator)
    return first
