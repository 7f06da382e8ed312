"""A compile process: `python -m ptxd_service.compiling.process MEMORY_BYTES`."""

import gc
import json
import resource
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from ptxd_compiler import measuring, pipeline
from ptxd_compiler.artifact import Assembly, AssemblyJob
from ptxd_compiler.errors import CompileError
from ptxd_compiler.request import LaunchFacts
from ptxd_compiler.toolchain import toolchain
from ptxd_service.cache import formats, keys
from ptxd_service.problems import ProblemCode, ServiceError
from ptxd_service.processes.channel import Channel
from ptxd_service.processes.frames import Message
from ptxd_service.processes.heap import keep_freed_chunks

# The compiler recurses over the source, and so does LLVM. Only the pages that are touched cost memory.
_STACK_BYTES = 256 << 20


def main() -> None:
    channel = Channel()
    keep_freed_chunks()
    threading.stack_size(_STACK_BYTES)
    ThreadPoolExecutor(1).submit(_serve, channel, int(sys.argv[1])).result()


def _serve(channel: Channel, memory_bytes: int) -> None:
    pipeline.warm_up()
    # The compiler's own tables then cost the collector nothing.
    gc.freeze()
    # The data limit leaves out the mapped libraries, which the address-space limit would count.
    _, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if hard == resource.RLIM_INFINITY or memory_bytes + _STACK_BYTES < hard:
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes + _STACK_BYTES, hard))
    channel.send("ready", toolchain=formats.encode(toolchain()))
    for message in channel:
        try:
            result = _work(channel, message)
        except CompileError as error:
            # Python's parser also raises `MemoryError`, with memory to spare, at a deeply nested source.
            if _began_with_memory_error(error) and not _has_room(memory_bytes):
                channel.send("out_of_memory", reusable=False)
                continue
            problem = ServiceError.from_diagnostics(ProblemCode.COMPILE_ERROR, error.diagnostics)
            channel.send("failed", problem=problem.to_json(), reusable=_has_room(memory_bytes))
        else:
            channel.send("done", result=formats.encode(result), reusable=_has_room(memory_bytes))


def _work(channel: Channel, message: Message) -> formats.Storable:
    if message["kind"] == "measure":
        return measuring.measure_ptx(message["ptx"], message["arch"], message["filename"])
    request = formats.decode_request(message["request"])
    if message["kind"] == "survey":
        return measuring.find_kernels(request)
    if message["kind"] == "variant":
        return pipeline.compile_kernel(request, facts=LaunchFacts(*json.loads(message["facts"])))
    return pipeline.compile_kernel(request, partial(_assemble, channel))


def _assemble(channel: Channel, job: AssemblyJob) -> Assembly:
    """The second cache level. The service keeps the store, so this process needs no path or password."""
    digest = keys.job_digest(job)
    channel.send("find_assembly", digest=digest, arch=job.arch)
    if stored := channel.receive()["assembly"]:
        with suppress(ValueError):
            return formats.decode(Assembly, stored)
    assembly = pipeline.assemble(job)
    channel.send("keep_assembly", digest=digest, arch=job.arch, assembly=formats.encode(assembly))
    return assembly


def _began_with_memory_error(error: BaseException | None) -> bool:
    while error and not isinstance(error, MemoryError):
        error = error.__context__
    return error is not None


def _has_room(memory_bytes: int) -> bool:
    """Memory that earlier compilations left behind must not count against a later one."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 < memory_bytes // 2


if __name__ == "__main__":
    main()
