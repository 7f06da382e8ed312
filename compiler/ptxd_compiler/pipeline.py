"""Source in, artifact out."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from ptxd.types import Signature
from ptxd_compiler.analysis.effects import analyze_effects
from ptxd_compiler.analysis.iterators import check_iterators
from ptxd_compiler.analysis.warnings import find_warnings
from ptxd_compiler.artifact import Artifact, Assembly, AssemblyJob, Resources
from ptxd_compiler.errors import Code, Problem
from ptxd_compiler.frontend.entry import Entry, load_entry
from ptxd_compiler.frontend.kernels import UFUNC_KINDS
from ptxd_compiler.inference.specialize import specialize
from ptxd_compiler.lowering.entry import Lowered, lower
from ptxd_compiler.options import DebugInfo
from ptxd_compiler.reports import make_report
from ptxd_compiler.request import CPU, CompileRequest, LaunchFacts
from ptxd_compiler.stages import Stages
from ptxd_compiler.targets.cpu import assemble as cpu
from ptxd_compiler.targets.cpu.target import CpuTarget
from ptxd_compiler.targets.gpu import assemble as gpu
from ptxd_compiler.targets.gpu.target import GpuTarget
from ptxd_compiler.ufuncs import as_kernel

Assemble = Callable[[AssemblyJob], Assembly]
# A long chain of operators or of `elif` is a deep tree.
_RECURSION_LIMIT = 20_000


def assemble(job: AssemblyJob) -> Assembly:
    return cpu.assemble(job) if job.arch == CPU else gpu.assemble(job)


@contextmanager
def _without_collection() -> Iterator[None]:
    """Nearly all that a compilation makes lives until its end, so looking for garbage sooner is wasted."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collection()
def compile_kernel(
    request: CompileRequest, assemble: Assemble = assemble, facts: LaunchFacts | None = None
) -> Artifact:
    """Compile a kernel or device function and all that it reaches, or raise `CompileError`."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    timed = Stages()
    with timed("parse"):
        _check_architecture(request.arch)
        entry = load_entry(request)
        timed.span = entry.span
    with timed("infer"):
        entry, ufunc = as_kernel(entry) if entry.function.kind in UFUNC_KINDS else (entry, None)
        program = specialize(entry.function, entry.signature, entry.options)
    with timed("analyze"):
        effects = analyze_effects(program)
        check_iterators(program)
        warnings = find_warnings(program)
    target = CpuTarget if request.arch == CPU else GpuTarget
    lower_with = partial(lower, program, len(entry.signature.args), effects, target, facts)
    debug_info = entry.options.debug_info
    with timed("lower"):
        lowered = lower_with(debug_info)
    with timed("assemble"):
        assembly = assemble(_job(request, entry, lowered, debug_info))

    def with_lines() -> Assembly:
        return (
            assemble(_job(request, entry, lower_with("lines"), "lines")) if debug_info == "none" else assembly
        )

    with timed("report"):
        outputs = {"ptx": assembly.ptx} if request.arch != CPU else {}
        for name in request.outputs:
            if (text := make_report(name, program, lowered.llvm, assembly, with_lines)) is not None:
                outputs[name] = text
    is_recursive = any(each.is_recursive for each in effects.values())
    resources = assembly.resources and _completed(assembly.resources, request, entry, lowered, is_recursive)
    return Artifact(
        kernel=entry.function.name,
        signature=str(Signature(program.result_type, entry.signature.args)),
        arch=request.arch,
        launch=lowered.launch and replace(lowered.launch, ufunc=ufunc),
        resources=resources,
        binary=assembly.binary,
        outputs=outputs,
        diagnostics=warnings,
        timings_ms=timed.milliseconds,
        takes_variants=lowered.takes_variants,
    )


def warm_up() -> None:
    """Load the libraries and fill the tables, so that the first request is as quick as any."""
    source = (
        "import math\nfrom numba import cuda\n@cuda.jit\ndef k(a):\n a[cuda.grid(1)] = math.exp(a[0]) + 1"
    )
    compile_kernel(CompileRequest(source=source, signature="void(float32[:])", arch=gpu.architectures()[0]))


def _check_architecture(arch: str) -> None:
    if arch != CPU and arch not in gpu.architectures():
        known = ", ".join(gpu.architectures())
        raise Problem(
            Code.BAD_ARCHITECTURE, f"the toolchain cannot compile for `{arch}`", f"use one of {known}"
        )


def _job(request: CompileRequest, entry: Entry, lowered: Lowered, debug_info: DebugInfo) -> AssemblyJob:
    return AssemblyJob(
        llvm=lowered.llvm,
        arch=request.arch,
        entry=lowered.entry,
        is_kernel=lowered.launch is not None,
        opt=entry.options.opt,
        flush_denormals=entry.options.fastmath,
        debug_info=debug_info,
    )


def _completed(
    resources: Resources, request: CompileRequest, entry: Entry, lowered: Lowered, is_recursive: bool
) -> Resources:
    """With what the assembler does not report."""
    threads = min((resources.max_threads_per_block, *entry.options.launch_bounds[:1]))
    shared_bytes = lowered.shared_bytes if request.arch == CPU else resources.shared_bytes
    return replace(
        resources, max_threads_per_block=threads, shared_bytes=shared_bytes, stack_unbounded=is_recursive
    )
