"""What the functions of one program share: declarations, constant data, memory budgets and error sites."""

import re
from collections.abc import Hashable
from dataclasses import dataclass

from ptxd_compiler.artifact import ErrorSite
from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.lowering.values import Value, quoted
from ptxd_compiler.request import LaunchFacts

MAX_STATIC_SHARED_BYTES = 48 << 10
MAX_LOCAL_BYTES = 512 << 10


@dataclass(frozen=True)
class SharedArray:
    offset: int
    size: int
    alignment: int


class Module:
    def __init__(self, facts: LaunchFacts | None = None) -> None:
        self.facts = facts or LaunchFacts()
        self.sites: list[ErrorSite] = []
        self.shared_bytes = 0
        self.local_bytes = 0
        self.prints = False
        # Globals, declarations and functions by name, in the order of their first use.
        self.definitions: dict[str, str] = {}
        self.data: dict[Hashable, Value] = {}
        self._shared: dict[Hashable, SharedArray] = {}
        self._metadata: dict[str, str] = {}
        self._named_metadata: dict[str, list[str]] = {}

    def variable(
        self, name: str, linkage: str, space: int, type: str, initial: str, alignment: int, item: str = "i8"
    ) -> Value:
        """A generic pointer to the first `item` of a global. `linkage` ends in `global` or `constant`."""
        place = f" addrspace({space})" if space else ""
        visibility, _, kind = linkage.rpartition(" ")
        self.definitions.setdefault(
            name, f"@{name} = {visibility}{place} {kind} {type} {initial}, align {alignment}"
        )
        pointer = f"bitcast ({type}{place}* @{name} to {item}{place}*)"
        return Value(f"{item}*", f"addrspacecast ({item}{place}* {pointer} to {item}*)" if space else pointer)

    def constant(self, content: bytes, space: int, alignment: int) -> Value:
        name, type = f"data${len(self.definitions)}", f"[{len(content)} x i8]"
        return self.variable(name, "internal constant", space, type, "c" + quoted(content), alignment)

    def shared_array(self, key: Hashable, size: int, alignment: int) -> SharedArray:
        """As in CUDA C, one place in the source is one array, however often it runs."""
        if key not in self._shared:
            offset = self.shared_bytes + -self.shared_bytes % alignment
            self._shared[key] = SharedArray(offset, size, alignment)
            self.shared_bytes = offset + size
            total = sum(each.size for each in self._shared.values())
            if total > MAX_STATIC_SHARED_BYTES:
                message = f"the shared arrays need {total} bytes, and the limit is {MAX_STATIC_SHARED_BYTES}"
                hint = "use smaller ones, or `cuda.shared.array(0, dtype)` and give its size at the launch"
                raise Problem(Code.TOO_MUCH_MEMORY, message, hint)
        return self._shared[key]

    def reserve_local(self, size: int) -> None:
        self.local_bytes += size
        if self.local_bytes > MAX_LOCAL_BYTES:
            message = f"the local arrays need {self.local_bytes} bytes, and the limit is {MAX_LOCAL_BYTES}"
            raise Problem(Code.TOO_MUCH_MEMORY, message, "pass a scratch array with a row for each thread")

    def metadata(self, node: str, is_distinct: bool = False) -> str:
        """The reference to a node. A distinct one is new each time."""
        number = f"!{len(self._metadata)}"
        return self._metadata.setdefault(f"distinct {node} ; {number}" if is_distinct else node, number)

    def loop_hint(self, name: str) -> str:
        """A loop's metadata starts with a reference to itself."""
        hint = self.metadata(f'!{{!"{name}"}}')
        return self.metadata(f"!{{!{len(self._metadata)}, {hint}}}", is_distinct=True)

    def name_metadata(self, name: str, reference: str) -> None:
        self._named_metadata.setdefault(name, []).append(reference)

    def render(self, heading: str) -> str:
        named = (f"!{name} = !{{{', '.join(nodes)}}}" for name, nodes in self._named_metadata.items())
        numbered = (f"{number} = {node}" for node, number in self._metadata.items())
        return "\n".join((heading, *self.definitions.values(), *named, *numbered, ""))


def symbol(name: str) -> str:
    """A Python name as a PTX identifier."""
    spelt = re.sub(r"[^A-Za-z0-9_]", lambda found: f"_{ord(found[0]):x}", name.strip("<>"))
    # PTX reserves a few words, and the toolchain has symbols of its own.
    is_taken = spelt in ("_", "WARP_SZ", "function_name", "inlined_at", "vprintf", "malloc", "free")
    return (
        f"py_{spelt}"
        if is_taken or spelt.startswith(("__", "llvm")) or not spelt[:1].isidentifier()
        else spelt
    )
