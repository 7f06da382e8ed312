"""Operators and subscripts, with the size of each result checked before it is made."""

import ast
import enum
import math
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ptxd import types
from ptxd_compiler.frontend.attributes import element_type
from ptxd_compiler.frontend.evaluation import arrays
from ptxd_compiler.frontend.evaluation.budget import CONTAINERS, Budget
from ptxd_compiler.frontend.evaluation.dtypes import to_dtype
from ptxd_compiler.frontend.evaluation.failures import UnknownValue, not_evaluated
from ptxd_compiler.frontend.evaluation.type_errors import not_a_type
from ptxd_compiler.frontend.libraries import is_run_time_state
from ptxd_compiler.frontend.syntax import BINARY
from ptxd_compiler.frontend.values import External

_SEQUENCES = (str, bytes, tuple, list)
_PRINTABLE = (int, float, complex, str, bytes, type(None), np.generic, np.dtype, types.Type, types.Signature)
_WIDE_FORMAT = re.compile(r"\d{3}|\*")


def binary(budget: Budget, name: str, left: Any, right: Any, in_place: bool = False) -> Any:
    """Apply the function `name` of the `operator` module."""
    apply: Callable[[Any, Any], Any] = getattr(operator, f"i{name.rstrip('_')}" if in_place else name)
    if isinstance(left, int) and isinstance(right, int):
        if name == "mul":
            budget.reserve_integer(left.bit_length() + right.bit_length())
        elif name == "lshift" and left:
            budget.reserve_integer(left.bit_length() + right)
        elif name == "pow" and abs(left) > 1 and right > 0:
            budget.reserve_integer(math.log2(abs(left)) * right)
    elif not (isinstance(left, int | float) and isinstance(right, int | float)):
        _reserve(budget, name, left, right)
    return apply(left, right)


def _reserve(budget: Budget, name: str, left: Any, right: Any) -> None:
    if isinstance(left, External) or isinstance(right, External):
        check_known(left, right)
    elif isinstance(left, Iterator) or isinstance(right, Iterator):
        raise not_evaluated("an operator on an iterator")
    elif name == "mod" and isinstance(left, str | bytes):
        if not isinstance(left, str) or _WIDE_FORMAT.search(" ".join(re.findall("%[^a-zA-Z%]*", left))):
            raise not_evaluated("this `%` format")
        budget.reserve_items(len(left) + left.count("%") * (400 + len(to_text(budget, right))))
    elif name == "mul" and (count := _repeated(left, right) or _repeated(right, left)) is not None:
        budget.reserve_items(count)
    elif isinstance(left, np.ndarray | np.generic) or isinstance(right, np.ndarray | np.generic):
        if not (isinstance(left, np.number | int | float) and isinstance(right, np.number | int | float)):
            (arrays.reserve_product if name == "matmul" else arrays.reserve_broadcast)(budget, left, right)
    elif name == "add" and isinstance(left, _SEQUENCES):
        budget.reserve_items(len(left) + len(right))
    else:
        budget.weigh(left)
        budget.weigh(right)


def _repeated(sequence: object, count: object) -> int | None:
    if isinstance(sequence, _SEQUENCES) and isinstance(count, int | np.integer):
        return len(sequence) * int(count)
    return None


def check_known(*values: object) -> None:
    """A library's setting, such as `sys.platform`, has only a name here, and no value."""
    for each in values:
        if isinstance(each, External) and is_run_time_state(each):
            raise UnknownValue(f"it depends on `{each.name}`")


def compare(budget: Budget, op: ast.cmpop, left: Any, right: Any) -> Any:
    if isinstance(op, ast.Is | ast.IsNot):
        check_known(left, right)
        return _is_same(left, right) == isinstance(op, ast.Is)
    if isinstance(op, ast.In | ast.NotIn):
        return _contains(budget, right, left) == isinstance(op, ast.In)
    if isinstance(left, np.dtype) or isinstance(right, np.dtype):
        left, right = (
            to_dtype(budget, each) if isinstance(each, External) else each for each in (left, right)
        )
    return binary(budget, BINARY[type(op)], left, right)


def _is_same(left: object, right: object) -> bool:
    if isinstance(left, External | types.Type):
        return left == right
    if type(left) is type(right) and type(left) in (int, float, str, tuple) and left is not right:
        raise UnknownValue("`is` between numbers, strings or tuples depends on the interpreter")
    return left is right


def _contains(budget: Budget, container: Any, item: Any) -> bool:
    check_known(item)
    weight = budget.weigh(item)
    if isinstance(container, dict | set | frozenset) or (isinstance(container, range) and type(item) is int):
        return item in container
    if isinstance(container, str | bytes):
        budget.spend(len(container) * weight // 1024)
        return item in container
    if isinstance(container, np.ndarray):
        return bool(binary(budget, "eq", container, item).any())
    return any(each is item or compare(budget, ast.Eq(), each, item) for each in budget.iterate(container))


def unary(budget: Budget, name: str, value: Any) -> Any:
    if isinstance(value, np.ndarray):
        budget.reserve_array(value.size, value.itemsize)
    return getattr(operator, name)(value)


def truth(value: object) -> bool:
    if isinstance(value, External):
        check_known(value)
    return bool(value)


def subscript(budget: Budget, value: Any, index: Any) -> Any:
    if isinstance(value, np.ndarray | np.void):
        arrays.reserve_index(budget, value, index)
    elif isinstance(value, External):
        if element_type(value):
            raise not_a_type(value, value.name)
        return arrays.index_trick(budget, value.name, index)
    elif isinstance(value, dict):
        check_known(index)
        budget.weigh(index)
    elif isinstance(value, _SEQUENCES):
        if isinstance(index, slice):
            budget.reserve_items(len(range(len(value))[index]))
    elif isinstance(value, enum.EnumType | types.Type):
        budget.weigh(index)
    elif not isinstance(value, range):
        raise not_evaluated("this subscript")
    return value[index]


def store(budget: Budget, target: Any, index: Any, value: Any) -> None:
    if isinstance(target, np.ndarray | np.void):
        arrays.check_numbers(budget, value)
        if type(index) is not int or target.ndim > 1:
            budget.reserve_array(np.size(subscript(budget, target, index)), target.itemsize)
    elif isinstance(target, list) and isinstance(index, slice):
        value = list(budget.iterate(value))
        budget.reserve_items(len(target) + len(value))
    else:
        budget.weigh(index)
    target[index] = value


def to_text(budget: Budget, value: Any, spec: str = "", convert: Callable[[Any], str] | None = None) -> str:
    """A value as an f-string shows it, for the values whose text is the same here as in the program."""
    size = 0
    for each in budget.walk(value):
        if not isinstance(each, (*_PRINTABLE, enum.Enum, *CONTAINERS)) or isinstance(each, set | frozenset):
            raise not_evaluated("the text of this value")
        size += 2 if isinstance(each, CONTAINERS) else len(str(each))
        budget.spend(1)
        if size > 1 << 16:
            raise UnknownValue("it needs a very long string")
    if _WIDE_FORMAT.search(spec):
        raise not_evaluated("this format")
    budget.reserve_items(size)
    return format(convert(value) if convert else value, spec)
