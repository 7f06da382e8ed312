"""Integer, pointer and control instructions. A test that the integers' bounds decide is left out."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ptxd_compiler.lowering.flow import Flow
from ptxd_compiler.lowering.values import (
    BITS,
    FALSE,
    I1,
    I32,
    I64,
    LIMITS,
    ONE,
    TRUE,
    ZERO,
    Bounds,
    Value,
    fits,
    integer,
)

_SWAPPED = {"gt": "lt", "ge": "le"}
_BITWISE: dict[str, Callable[[int, int], int]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}


class Builder(Flow):
    """Arithmetic wraps. `exact=True` says that the caller has proved that it does not need to."""

    def add(self, x: Value, y: Value, exact: bool = False) -> Value:
        (a, b), (c, d) = self.bounds(x), self.bounds(y)
        if a == b == 0 or c == d == 0:
            return y if a == b == 0 else x
        return self._arithmetic("add", x, y, (a + c, b + d), exact)

    def sub(self, x: Value, y: Value, exact: bool = False) -> Value:
        (a, b), (c, d) = self.bounds(x), self.bounds(y)
        if c == d == 0 or x.text == y.text:
            return x if c == d == 0 else integer(0, x.type)
        return self._arithmetic("sub", x, y, (a - d, b - c), exact)

    def mul(self, x: Value, y: Value, exact: bool = False) -> Value:
        (a, b), (c, d) = self.bounds(x), self.bounds(y)
        if a == b == 1 or c == d == 1:
            return y if a == b == 1 else x
        corners = a * c, a * d, b * c, b * d
        return self._arithmetic("mul", x, y, (min(corners), max(corners)), exact)

    def neg(self, x: Value) -> Value:
        return self.sub(integer(0, x.type), x)

    def _arithmetic(self, opcode: str, x: Value, y: Value, bounds: Bounds, exact: bool) -> Value:
        if bounds[0] == bounds[1]:
            return integer(bounds[0], x.type)
        if exact or fits(bounds, x.type):
            return self.pure(x.type, f"{opcode} nsw {x}, {y.text}", None, opcode, x, y).within(*bounds)
        return self.pure(x.type, f"{opcode} {x}, {y.text}", None, opcode, x, y)

    def _are_small(self, x: Value, y: Value) -> bool:
        """Whether 32 bits can compare or choose. Sums stay wide: narrow ones hide strides from LLVM."""
        return x.type == I64 and fits(self.bounds(x), I32) and fits(self.bounds(y), I32)

    def divide(self, x: Value, y: Value, signed: bool = False) -> tuple[Value, Value]:
        """The quotient towards zero, and the remainder. The divisor is not 0, and nothing overflows."""
        (a, b), (c, d) = self.bounds(x), self.bounds(y)
        if a < 0 or c < 0:
            sign = "s" if signed else "u"
            quotient, remainder = (
                self.pure(x.type, f"{sign}{each} {x}, {y.text}") for each in ("div", "rem")
            )
            if c > 0 and signed:
                return quotient.within(min(0, a // c), max(0, b // c)), remainder.within(1 - d, d - 1)
            return quotient, remainder.within(0, d - 1) if c > 0 else remainder
        c, d = max(c, 1), max(d, 1)
        if a == b and c == d:
            return integer(a // c, x.type), integer(a % c, x.type)
        if d == 1 or b < c:
            return (x, integer(0, x.type)) if d == 1 else (integer(0, x.type), x)
        # A GPU divides 32 bits several times faster than 64.
        narrow = I32 if fits((0, max(b, d)), I32) else x.type
        operands = f"{self.resize(x, narrow)}, {self.resize(y, narrow).text}"
        quotient = self.pure(narrow, f"udiv {operands}", (a // d, b // c))
        remainder = self.pure(narrow, f"urem {operands}", (0, min(b, d - 1)))
        return self.resize(quotient, x.type), self.resize(remainder, x.type)

    def bitwise(self, opcode: str, x: Value, y: Value) -> Value:
        (a, b), (c, d) = self.bounds(x), self.bounds(y)
        if a == b and c == d:
            return integer(_BITWISE[opcode](a, c), x.type)
        all_ones = 1 if x.type == I1 else -1
        for fixed, other in ((self.constant(x), y), (self.constant(y), x)):
            if fixed == (all_ones if opcode == "and" else 0):
                return other
            if opcode != "xor" and fixed in (0, all_ones):
                return integer(fixed, x.type)
        top = (1 << max(b, d, ~a, ~c).bit_length()) - 1
        bounds = (0 if a >= 0 and c >= 0 else ~top), top
        if opcode == "and" and (a >= 0 or c >= 0):
            bounds = 0, min(high for low, high in ((a, b), (c, d)) if low >= 0)
        return self.pure(x.type, f"{opcode} {x}, {y.text}", bounds, *((opcode, x, y) if x.type == I1 else ()))

    def all(self, *conditions: Value) -> Value:
        return self._fold("and", TRUE, conditions)

    def any(self, *conditions: Value) -> Value:
        return self._fold("or", FALSE, conditions)

    def _fold(self, opcode: str, result: Value, conditions: Sequence[Value]) -> Value:
        for each in conditions:
            result = self.bitwise(opcode, result, each)
        return result

    def not_(self, condition: Value) -> Value:
        if (known := self.constant(condition)) is not None:
            return FALSE if known else TRUE
        return self.pure(I1, f"xor {condition}, 1", None, "not", condition)

    def shift(self, opcode: str, x: Value, count: Value) -> Value:
        """`shl`, `ashr` or `lshr`, by a count that is less than the width."""
        (a, b), (c, d) = self.bounds(x), self.bounds(count)
        c, d = (min(max(each, 0), BITS[x.type] - 1) for each in (c, d))
        if d == 0:
            return x
        if opcode == "shl":
            corners = a << c, a << d, b << c, b << d
            return self._arithmetic(opcode, x, count, (min(corners), max(corners)), False)
        if opcode == "lshr" and a < 0:
            a, b = (a % (1 << BITS[x.type]),) * 2 if a == b else (0, (1 << BITS[x.type]) - 1)
        corners = a >> c, a >> d, b >> c, b >> d
        low, high = min(corners), max(corners)
        if low == high:
            return integer(low, x.type)
        return self.pure(
            x.type, f"{opcode} {x}, {count.text}", (low, high) if fits((low, high), x.type) else None
        )

    def compare(self, relation: str, x: Value, y: Value, signed: bool = True) -> Value:
        """`relation` is eq, ne, lt, le, gt or ge."""
        if relation in _SWAPPED:
            relation, x, y = _SWAPPED[relation], y, x
        (a, b), (c, d) = self.bounds(x), self.bounds(y)
        if x.text == y.text or a == b == c == d:
            return TRUE if relation in ("eq", "le") else FALSE
        if relation in ("eq", "ne"):
            if b < c or d < a:
                return TRUE if relation == "ne" else FALSE
            predicate = relation
        else:
            # Within one sign, the two orders agree.
            signed = signed or (a >= 0 and c >= 0) or (b < 0 and d < 0)
            gap = relation == "lt"
            if signed and (b + gap <= c or a + gap > d):
                return TRUE if b + gap <= c else FALSE
            predicate = ("s" if signed else "u") + relation
        if self._are_small(x, y):
            narrow = self.compare(relation, self.resize(x, I32), self.resize(y, I32), signed)
            return Value(I1, narrow.text, None, ("icmp", predicate, x, y))
        # LLVM reads a true `i1` as -1, and the bounds here read it as 1.
        spelt = predicate.replace("s", "u") if x.type == I1 else predicate
        return self.pure(I1, f"icmp {spelt} {x}, {y.text}", None, "icmp", predicate, x, y)

    def is_negative(self, x: Value) -> Value:
        return self.compare("lt", x, integer(0, x.type))

    def is_zero(self, x: Value) -> Value:
        return self.compare("eq", x, integer(0, x.type))

    def select(self, condition: Value, if_true: Value, if_false: Value) -> Value:
        known = self.constant(condition)
        if known is not None:
            # The CPU's index checks decide more conditions than a GPU knows, and both must fuse alike.
            return (if_true if known else if_false).unfused()
        (a, b), (c, d) = self.bounds(if_true), self.bounds(if_false)
        if if_true.text == if_false.text:
            return Value(if_true.type, if_true.text, (min(a, c), max(b, d)))
        if self._are_small(if_true, if_false):
            return self.resize(
                self.select(condition, self.resize(if_true, I32), self.resize(if_false, I32)), I64
            )
        return self.pure(if_true.type, f"select {condition}, {if_true}, {if_false}", (min(a, c), max(b, d)))

    def extreme(self, which: str, x: Value, y: Value, signed: bool = True) -> Value:
        """`which` is min or max."""
        (a, b), (c, d) = self.bounds(x), self.bounds(y)
        result = self.select(self.compare("le" if which == "min" else "ge", x, y, signed), x, y)
        pick = min if which == "min" else max
        return result.within(pick(a, c), pick(b, d)) if signed or min(a, c) >= 0 else result

    def absolute(self, x: Value) -> Value:
        low, high = self.bounds(x)
        result = self.select(self.is_negative(x), self.neg(x), x) if low < 0 else x
        return result.within(0, max(-low, high)) if low > LIMITS[x.type][0] else result

    def resize(self, x: Value, type: str, signed: bool = True) -> Value:
        """Truncate or extend. `signed` describes `x`."""
        if x.type == type:
            return x
        low, high = self.bounds(x)
        if BITS[type] > BITS[x.type] and not signed and low < 0:
            span = 1 << BITS[x.type]
            if low == high:
                return integer(low + span, type)
            return self.pure(type, f"zext {x} to {type}", (0, span - 1), "zext", x)
        if low == high:
            return integer(low, type)
        if BITS[type] > BITS[x.type]:
            return self.pure(type, f"{'zext' if low >= 0 else 'sext'} {x} to {type}", (low, high), "sext", x)
        is_extended = (x.made_by("sext") or x.made_by("zext")) and x.origin[1].type == type
        result = x.origin[1] if is_extended else self.pure(type, f"trunc {x} to {type}")
        return result.within(low, high) if fits((low, high), type) else result

    def bitcast(self, x: Value, type: str) -> Value:
        if x.made_by("bitcast"):
            x = x.origin[1]
        return x if x.type == type else self.pure(type, f"bitcast {x} to {type}", None, "bitcast", x)

    def offset(self, pointer: Value, count: Value) -> Value:
        """The address `count` items further. An empty view may point outside its array, so not `inbounds`."""
        if self.constant(count) == 0:
            return pointer
        return self.pure(pointer.type, f"getelementptr {pointer.type[:-1]}, {pointer}, {count}")

    def item_at(self, pointer: Value, count: Value) -> Value:
        """Like `offset`, for an item that is about to be read or written."""
        if self.constant(count) == 0:
            return pointer
        return self.pure(pointer.type, f"getelementptr inbounds {pointer.type[:-1]}, {pointer}, {count}")

    def load(self, pointer: Value, alignment: int) -> Value:
        return self.emit(pointer.type[:-1], f"load {pointer.type[:-1]}, {pointer}, align {alignment}")

    def store(self, pointer: Value, value: Value, alignment: int) -> None:
        self.do(f"store {value}, {pointer}, align {alignment}")

    def alloca(self, item: str, count: int, alignment: int) -> Value:
        name, array = self.fresh(), f"[{count} x {item}]"
        self.allocas.append(f"{name} = alloca {array}, align {alignment}")
        return self.pure(f"{item}*", f"getelementptr inbounds {array}, {array}* {name}, i32 0, i32 0")

    def compare_exchange(self, pointer: Value, expected: Value, new: Value) -> Value:
        """Gives the value that was there."""
        pair = f"{{{new.type}, i1}}"
        outcome = self.emit(pair, f"cmpxchg {pointer}, {expected}, {new} monotonic monotonic")
        return self.emit(new.type, f"extractvalue {outcome}, 0")

    def pack(self, type: str, values: Sequence[Value]) -> Value:
        packed = Value(type, "undef")
        for index, each in enumerate(values):
            packed = self.emit(type, f"insertvalue {packed}, {each}, {index}")
        return packed

    def unpack(self, packed: Value, members: Sequence[str]) -> list[Value]:
        return [self.emit(type, f"extractvalue {packed}, {index}") for index, type in enumerate(members)]

    @contextmanager
    def when(self, condition: Value) -> Iterator[None]:
        then, done = self.new_block(), self.new_block()
        self.branch(condition, then, done)
        self.enter(then)
        yield
        self.jump(done)
        self.enter(done)

    @contextmanager
    def counting(self, count: Value) -> Iterator[Value]:
        header, body, done = self.new_block(), self.new_block(), self.new_block()
        self.jump(header, [ZERO])
        (index,) = self.enter_loop(header, [(0, max(0, self.bounds(count)[1]))]) or [ZERO]
        self.branch(self.compare("lt", index, count), body, done)
        self.enter(body)
        yield index
        self.jump(header, [self.add(index, ONE)])
        self.enter(done)
