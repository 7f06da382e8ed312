"""Cache keys. Each covers all that decides its value, and the tenant, so that tenants share nothing."""

import hashlib
import json
from dataclasses import astuple

from ptxd_compiler.artifact import AssemblyJob, Toolchain
from ptxd_compiler.request import CPU, CompileRequest, LaunchFacts
from ptxd_service.cache.formats import FORMAT_VERSION


def artifact_id(request: CompileRequest, toolchain: Toolchain, tenant: str) -> str:
    """Names a compilation, whichever of its outputs are asked for."""
    fields = {
        name: sorted(value.items()) if isinstance(value, dict) else value
        for name, value in vars(request).items()
        if name != "outputs"
    }
    return _digest("artifact", tenant, _versions(toolchain, request.arch), fields)


def artifact_key(id: str, tenant: str) -> str:
    """Another tenant who learns an id finds nothing under it."""
    return _digest("entry", tenant, id)


def survey_key(request: CompileRequest, toolchain: Toolchain, tenant: str) -> str:
    return _digest("survey", artifact_id(request, toolchain, tenant))


def measurement_key(ptx: str, arch: str, filename: str, toolchain: Toolchain, tenant: str) -> str:
    return _digest("measurement", tenant, _versions(toolchain, arch), arch, filename, ptx)


def compilation_key(id: str, outputs: tuple[str, ...]) -> str:
    return _digest("compilation", id, outputs)


def variant_key(id: str, facts: LaunchFacts) -> str:
    return _digest("variant", id, facts)


def toolchain_digest(toolchain: Toolchain) -> str:
    """The same for all workers that make the same GPU code."""
    return _digest(_versions(toolchain, ""))[:16]


def job_digest(job: AssemblyJob) -> str:
    return _digest(astuple(job))


def assembly_key(job_digest: str, arch: str, toolchain: Toolchain, tenant: str) -> str:
    return _digest("assembly", tenant, _versions(toolchain, arch), job_digest)


def _versions(toolchain: Toolchain, arch: str) -> list[str]:
    # GPU code is the same whichever processor made it.
    host = [toolchain.cpu] if arch == CPU else []
    return [toolchain.compiler, toolchain.nvvm, toolchain.nvjitlink, toolchain.llvm, *host]


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps([FORMAT_VERSION, *parts]).encode()).hexdigest()[:40]
