"""Runs a kernel as the variant that knows all there is to know about one launch."""

from unittest.mock import patch

from ptxd_compiler.pipeline import compile_kernel
from ptxd_service.execution import oneshot
from ptxd_service.execution.facts import FactReader
from ptxd_service.execution.launching import launch_kernel
from ptxd_service.execution.parameters import pack_parameters


def facts_of(launch, args, geometry):
    reader = FactReader(launch)
    sizes = (*geometry.grid, *geometry.block, geometry.shared_bytes)
    return reader.facts(sizes, reader.words(pack_parameters(launch, args)))


def run_variant(device, request, general, *args):
    """`general` is the request's artifact, and the rest is as for `run_kernel`."""

    def launch(device, _general, views, geometry, *rest):
        variant = compile_kernel(request, facts=facts_of(general.launch, views, geometry))
        return launch_kernel(device, variant, views, geometry, *rest)

    with patch.object(oneshot, "launch_kernel", launch):
        return oneshot.run_kernel(device, general, *args)
