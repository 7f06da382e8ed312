"""Tunes the C heap of a process through which arrays pass, or in which NVIDIA's tools run."""

import ctypes

# From glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_LARGEST_REUSED_BYTES = 4 << 20
_KEPT_BYTES = 32 << 20


def keep_freed_chunks() -> None:
    """By default a freed chunk goes back to the system, and to fault it in again costs more than a copy."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED_BYTES)
        mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
