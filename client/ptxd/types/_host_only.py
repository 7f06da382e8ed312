"""Types that host code names in signatures and containers. No kernel can use them."""

from ptxd.types._model import Type

string = unicode_type = Type("unicode_type")
"""The type of a string."""
pyobject = Type("pyobject")
"""The type of any Python object."""
voidptr = Type("voidptr")
"""The type of C's `void *`."""


class CPointer(Type):
    """The type of a pointer of C."""

    def __init__(self, dtype: Type) -> None:
        super().__init__(f"CPointer({dtype})")


class ListType(Type):
    """The type of a `typed.List`."""

    def __init__(self, item_type: Type) -> None:
        super().__init__(f"ListType({item_type})")


class List(Type):
    """The type of a Python list."""

    def __init__(self, dtype: Type, reflected: bool = False) -> None:
        super().__init__(f"List({dtype})")


class DictType(Type):
    """The type of a `typed.Dict`."""

    def __init__(self, key_type: Type, value_type: Type) -> None:
        super().__init__(f"DictType({key_type}, {value_type})")
