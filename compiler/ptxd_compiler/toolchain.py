"""The versions of everything that decides the generated code."""

import functools
import hashlib
import re
from pathlib import Path

import llvmlite.binding as llvm
from cuda.bindings import nvjitlink

import ptxd
from ptxd_compiler.artifact import AssemblyJob, Toolchain
from ptxd_compiler.lowering.module import Module
from ptxd_compiler.targets.cpu.machine import processor
from ptxd_compiler.targets.gpu.assemble import architectures, assemble
from ptxd_compiler.targets.gpu.target import GpuTarget


@functools.cache
def toolchain() -> Toolchain:
    # libNVVM gives its release only in the PTX that it writes.
    llvm_text = GpuTarget().render(Module())
    job = AssemblyJob(
        llvm=llvm_text, arch=architectures()[0], entry="", is_kernel=False, opt=True, flush_denormals=False
    )
    release = re.search(r"release (\d+\.\d+), V([\d.]+)", assemble(job).ptx)
    assert release is not None
    major, minor = nvjitlink.version()
    name, features = processor()
    return Toolchain(
        compiler=f"{ptxd.__version__}+{_source_digest()}",
        nvvm=release[2],
        nvjitlink=f"{major}.{minor}",
        llvm=".".join(map(str, llvm.llvm_version_info)),
        cpu=f"{name}+{hashlib.sha256(features.encode()).hexdigest()[:8]}",
        architectures=architectures(),
        min_driver_for_ptx=release[1],
        # Within a major release, any driver loads any cubin.
        min_driver_for_cubin=f"{major}.0",
    )


def _source_digest() -> str:
    digest = hashlib.sha256()
    for root in (Path(__file__).parent, Path(ptxd.__file__).parent):
        for path in sorted(each for each in root.rglob("*") if each.suffix in (".py", ".ll")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
