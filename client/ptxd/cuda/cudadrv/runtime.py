"""The version of CUDA."""

from ptxd import _context

__all__ = ["get_version", "runtime"]


def get_version() -> tuple[int, int]:
    """The version of the CUDA toolkit with which the service compiles."""
    major, minor, *_ = _context.service_info()["toolchain"]["nvjitlink"].split(".")
    return int(major), int(minor)


class _Runtime:
    get_version = staticmethod(get_version)
    """The version of the CUDA toolkit with which the service compiles."""


runtime = _Runtime()
"""Has `get_version()`, the version of the service's CUDA toolkit."""
