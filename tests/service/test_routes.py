"""The routes about the service itself."""

import re

import ptxd
from live_service import ok, wait_until


def test_it_is_alive_and_becomes_ready(service):
    assert ok(service.http.get("/healthz")) == {"status": "ok"}
    wait_until(lambda: service.http.get("/readyz").status_code == 200)


def test_info_has_versions_architectures_and_devices(service):
    info = ok(service.http.get("/v1/info"))
    assert info["version"] == ptxd.__version__
    assert {"sm_75", "sm_120", info["default_arch"]} <= set(info["architectures"])
    assert info["workers"][0]["devices"][-1]["target"] == "cpu"


def test_the_reference_needs_no_other_site(service):
    page = service.http.get("/docs").text
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert assets
    assert all(each.startswith("/") and service.http.get(each).status_code == 200 for each in assets)
