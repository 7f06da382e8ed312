"""Stand-ins for the names that mean something only in a kernel."""

import functools
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

from ptxd._constants import register_library_name

_Named = TypeVar("_Named", bound=Callable[..., Any])


def refuse(name: str) -> NoReturn:
    raise NotImplementedError(f"`cuda.{name}` works only in a kernel or a device function, not on the host")


def known_as(value: object, name: str) -> None:
    register_library_name(value, f"ptxd.cuda.{name}")


def function(name: str, doc: str | None) -> Callable[..., Any]:
    """The stub of `cuda.<name>`."""

    def stub(*args: Any, **keywords: Any) -> Any:
        refuse(name)

    stub.__name__, stub.__qualname__, stub.__doc__ = name.rpartition(".")[2], name, doc
    known_as(stub, name)
    return stub


def kernel_only(declared: _Named) -> _Named:
    """Makes a stub of a declaration. One in a private module is a member of `cuda` itself."""
    module = declared.__module__.rpartition(".")[2]
    name = declared.__qualname__ if module.startswith("_") else f"{module}.{declared.__qualname__}"
    return cast(_Named, functools.wraps(declared)(function(name, None)))


def also_on_host(declared: _Named) -> _Named:
    """Marks a function whose body is for the host; in a kernel, the compiler has its own."""
    known_as(declared, declared.__module__.removeprefix("ptxd.cuda.") + f".{declared.__qualname__}")
    return declared


def group(cls: _Named) -> _Named:
    """Marks a class that only holds stubs, such as `cuda.atomic`."""
    known_as(cls, cls.__name__)
    return cls


class Value:
    """A number that only a running thread has."""

    def __init__(self, name: str, doc: str) -> None:
        self._name, self.__doc__ = name, doc
        known_as(self, name)

    def __repr__(self) -> str:
        return f"<cuda.{self._name}, which has a value only in a kernel>"

    def _refuse(self, *others: object) -> Any:
        refuse(self._name)

    __index__ = __float__ = __bool__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __add__ = __sub__ = __mul__ = __floordiv__ = __truediv__ = __mod__ = __and__ = _refuse
    __radd__ = __rsub__ = __rmul__ = __rfloordiv__ = __rtruediv__ = __rmod__ = __rand__ = _refuse


class Dim3(Value):
    """Three such numbers."""

    def __init__(self, name: str, doc: str) -> None:
        super().__init__(name, doc)
        self.x: Any = Value(f"{name}.x", doc)
        """Along the first axis, which varies fastest within a warp."""
        self.y: Any = Value(f"{name}.y", doc)
        """Along the second axis."""
        self.z: Any = Value(f"{name}.z", doc)
        """Along the third axis."""
