"""LLVM IR to native code, by llvmlite."""

import functools

import llvmlite.binding as llvm

from ptxd import types
from ptxd_compiler.analysis.effects import analyze_effects
from ptxd_compiler.artifact import Assembly, AssemblyJob, Resources
from ptxd_compiler.frontend.module import library_scope
from ptxd_compiler.frontend.values import PyFunction
from ptxd_compiler.inference.specialize import specialize
from ptxd_compiler.lowering.entry import lower
from ptxd_compiler.options import Options
from ptxd_compiler.targets.cpu.libdevice import link_libdevice
from ptxd_compiler.targets.cpu.machine import join_objects, new_machine
from ptxd_compiler.targets.cpu.target import CpuTarget


def assemble(job: AssemblyJob) -> Assembly:
    """A kernel's binary holds the scheduler too, so that running it needs no compiler."""
    code = _to_object(job.llvm, job.flush_denormals)
    if not job.is_kernel:
        return Assembly(ptx="", binary=b"", resources=None)
    return Assembly(ptx="", binary=join_objects(_scheduler(), code), resources=Resources())


def _to_object(text: str, flush_denormals: bool) -> bytes:
    with (
        new_machine() as machine,
        llvm.create_context() as context,
        llvm.parse_assembly(text, context) as module,
    ):
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        link_libdevice(module, flush_denormals)
        with (
            llvm.create_pipeline_tuning_options(speed_level=2) as tuning,
            llvm.create_pass_builder(machine, tuning) as builder,
            builder.getModulePassManager() as passes,
        ):
            passes.run(module, builder)
        code: bytes = machine.emit_object(module)
    return code


class _SchedulerTarget(CpuTarget):
    # Its indices come from the shapes of its own tables, and never from a kernel.
    checks_indices = False


@functools.cache
def _scheduler() -> bytes:
    function = library_scope("scheduler").lookup("run")
    assert isinstance(function, PyFunction)
    words = types.int64[::1]
    signature = types.void(types.int64[:, :, ::1], words, words, words, types.int64, types.int64)
    typed = specialize(function, signature, Options())
    effects = analyze_effects(typed)
    # It loops on an atomic to take blocks, and must not yield to itself.
    for each in effects.values():
        each.spinning.clear()
    return _to_object(lower(typed, len(signature.args), effects, _SchedulerTarget, None, "none").llvm, False)
