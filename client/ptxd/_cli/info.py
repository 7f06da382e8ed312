"""`ptxd info`."""

import json
from collections.abc import Iterator
from typing import Any

import click

import ptxd
from ptxd import _local_service


@click.command("info", short_help="Show the service's versions, devices and limits.")
@click.option("--json", "as_json", is_flag=True, help="Print the reply of /v1/info.")
def info_command(as_json: bool) -> None:
    """Show the service's versions, devices and limits, and what is missing or mismatched."""
    with ptxd.Client() as client:
        info = client.info()
        address = client._transport.description
    if as_json:
        click.echo(json.dumps(info, indent=2))
        return
    rows = [("address", address), *_rows(info)]
    width = max(len(label) for label, _ in rows)
    for label, text in rows:
        click.echo(f"{label:{width}}  {text}")
    for remark in _remarks(info):
        click.echo(f"note: {remark}")


def _rows(info: dict[str, Any]) -> Iterator[tuple[str, str]]:
    toolchain = info["toolchain"]
    yield "client", ptxd.__version__
    yield "service", info["version"]
    yield "toolchain", "libNVVM {nvvm}, nvJitLink {nvjitlink}, LLVM {llvm}".format_map(toolchain)
    yield "architectures", " ".join(info["architectures"])
    yield "default arch", info["default_arch"]
    yield "default target", info["target"]
    for worker in info["workers"]:
        for device in worker["devices"]:
            driver = f", {device['arch']}, CUDA {device['driver']}" if device["driver"] else ""
            memory = f"{device['memory_bytes'] / 2**30:.0f} GiB"
            yield f"{device['target']} ({worker['name']})", f"{device['name']}, {memory}{driver}"
    for limit in info["limits"].values():
        yield limit["setting"], str(limit["value"])


def _remarks(info: dict[str, Any]) -> Iterator[str]:
    if info["version"] != ptxd.__version__:
        yield f"this client is version {ptxd.__version__}, but the service is {info['version']}"
    if not _local_service.is_installed():
        yield "only the client is installed on this machine, so it needs PTXD_URL"
    needed = info["toolchain"]["min_driver_for_cubin"]
    if not info["workers"]:
        yield "no worker is running"
    for worker in info["workers"]:
        if any(worker["toolchain"][x] != info["toolchain"][x] for x in ("compiler", "nvvm", "nvjitlink")):
            yield f"the worker {worker['name']} has an older toolchain, so it takes only runs and contexts"
        if worker["no_gpu"]:
            yield f"no GPU{'' if worker['name'] == 'local' else ' on ' + worker['name']}: {worker['no_gpu']}"
        for gpu in (each for each in worker["devices"] if each["target"] == "gpu"):
            if _version(gpu["driver"]) < _version(needed):
                yield f"the driver of {gpu['name']} supports CUDA {gpu['driver']}, but kernels need {needed}"
            if gpu["arch"] not in info["architectures"]:
                yield f"the toolchain cannot compile for {gpu['name']} ({gpu['arch']})"


def _version(text: str) -> list[int]:
    return [int(part) for part in text.split(".")]
