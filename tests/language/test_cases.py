"""Runs the cases of the kernel language. `case_files.py` describes their sections."""

import re

import pytest

from language.case_files import Case, Message, Program, all_cases, wrong_results
from ptxd.diagnostics import Diagnostic
from ptxd_compiler.artifact import Artifact
from ptxd_compiler.errors import CompileError
from ptxd_compiler.pipeline import compile_kernel
from ptxd_compiler.request import CompileRequest, Output
from ptxd_service.execution.device import Device
from ptxd_service.execution.oneshot import RunOutcome, run_kernel
from variants.support import run_variant

CASES = all_cases()
GPU_ARCH = "sm_90"


def request_for(case: Case, program: Program, arch: str, *outputs: Output) -> CompileRequest:
    return CompileRequest(
        source=program.source,
        kernel=program.kernel,
        signature=program.signature,
        arch=arch,
        options=case.options,
        outputs=outputs,
    )


def compile_case(case: Case, program: Program, arch: str, *outputs: Output) -> Artifact:
    return compile_kernel(request_for(case, program, arch, *outputs))


def check_message(found: Diagnostic, expected: Message, program: Program) -> None:
    assert found.code == expected.code, found.render()
    if expected.line is not None:
        assert found.line is not None, found.render()
        assert program.source.splitlines()[found.line - 1].strip() == expected.line, found.render()
    text = "\n".join((found.message, found.hint or "", *(note.message for note in found.notes)))
    assert [word for word in expected.words if word not in text] == [], found.render()


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.error])
def test_is_refused(name: str) -> None:
    case = CASES[name]
    assert case.error is not None
    program = Program(case)
    with pytest.raises(CompileError) as caught:
        compile_case(case, program, GPU_ARCH)
    errors = [each for each in caught.value.diagnostics if each.severity == "error"]
    assert len(errors) == 1, str(caught.value)
    check_message(errors[0], case.error, program)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if not case.error])
def test_compiles_for_a_gpu(name: str) -> None:
    case = CASES[name]
    program = Program(case)
    artifact = compile_case(case, program, GPU_ARCH, "ptx", "types")

    annotated, ptx = artifact.outputs["types"], artifact.outputs["ptx"]
    types = dict(re.findall(r"^\s*# (\w+): (.+)$", annotated, re.MULTILINE))
    assert {variable: types.get(variable) for variable in program.types} == program.types, annotated
    if case.returns is not None:
        assert artifact.signature.startswith(f"{case.returns}(")
    assert [text for text in case.ptx_has if text not in ptx] == [], ptx
    assert [text for text in case.ptx_lacks if text in ptx] == [], ptx
    if case.warnings is not None:
        assert [each.code for each in artifact.diagnostics] == [each.code for each in case.warnings]
        for found, expected in zip(artifact.diagnostics, case.warnings, strict=True):
            check_message(found, expected, program)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.runs])
def test_runs(name: str, device: Device) -> None:
    case = CASES[name]
    if case.only not in (None, device.target):
        pytest.skip(f"only on the {case.only}: {case.reason}")
    program = Program(case)
    artifact = compile_case(case, program, device.arch)
    geometry = case.run.grid, case.run.block, case.run.shared_bytes

    check_outcome(case, program, run_kernel(device, artifact, program.args, *geometry))
    if artifact.takes_variants:
        again, request = Program(case), request_for(case, program, device.arch)
        check_outcome(case, again, run_variant(device, request, artifact, again.args, *geometry))


def check_outcome(case: Case, program: Program, outcome: RunOutcome) -> None:
    if case.raises is None:
        assert outcome.error is None, outcome.error.diagnostic.render()
    else:
        assert outcome.error is not None
        check_message(outcome.error.diagnostic, case.raises, program)
        assert case.raises.exception in (None, outcome.error.exception)
    assert outcome.stdout == (case.stdout or "")
    wrong = wrong_results(case, program)
    assert not wrong, "\n".join(wrong)
