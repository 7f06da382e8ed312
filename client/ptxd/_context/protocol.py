"""What both ends of a context's WebSocket agree on."""

import struct
from typing import Final

VERSION = 1

# A batch and its reply both start with the batch's number, which counts from 1.
NUMBER = struct.Struct("<Q")
# A batch may be sent once the reply to the batch this many before it has come.
WINDOW = 8
# Arrays cross in pieces of this size.
CHUNK_BYTES = 1 << 20
MAX_BATCH_BYTES = 4 << 20
RENEWAL = b""
# The memory that an executor shares with a client on its own machine.
SHARED_BYTES = 16 << 20

ALLOCATE: Final = "allocate"
FREE: Final = "free"
UPLOAD: Final = "upload"
DOWNLOAD: Final = "download"
ZERO: Final = "zero"
SHARE: Final = "share"
UPLOAD_SHARED: Final = "upload_shared"
DOWNLOAD_SHARED: Final = "download_shared"
COPY: Final = "copy"
LAUNCH: Final = "launch"
RUN: Final = "run"
UNLOAD: Final = "unload"
ACTIVE_BLOCKS: Final = "active_blocks"
RECORD: Final = "record"
FORGET: Final = "forget"
ELAPSED: Final = "elapsed"
QUERY: Final = "query"
SYNCHRONIZE: Final = "synchronize"
MEMORY: Final = "memory"

# The commands that have an answer. Each must be the last of its batch.
QUESTIONS = frozenset(
    {ALLOCATE, DOWNLOAD, SHARE, DOWNLOAD_SHARED, RUN, ACTIVE_BLOCKS, ELAPSED, QUERY, SYNCHRONIZE, MEMORY}
)
