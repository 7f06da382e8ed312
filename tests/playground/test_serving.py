"""The playground's files, with no browser."""

import hashlib
import json

from live_service import ROOT, SAXPY, SAXPY_SIGNATURE, ok, problem

SOURCE = ROOT / "playground"
STATIC = ROOT / "service" / "ptxd_service" / "web" / "static"


def test_the_bundle_was_built_from_the_present_source():
    names = [
        each.relative_to(SOURCE).as_posix() for x in ("src", "examples") for each in (SOURCE / x).rglob("*.*")
    ]
    names = sorted(["build.js", "package-lock.json", *(each for each in names if not each.endswith(".pyc"))])
    digest = hashlib.sha256(
        "".join((SOURCE / each).read_text("utf-8") for each in names).encode()
    ).hexdigest()
    assert digest in (STATIC / "playground.js").read_text("utf-8").partition("\n")[0], "run `make playground`"


def test_every_bundled_package_has_its_licence(service):
    text = service.http.get("/static/LICENSES.txt").text
    packages = json.loads((SOURCE / "package.json").read_text())["dependencies"]
    assert [name for name, version in packages.items() if f"{name} {version}\n\n" not in text] == []


def test_the_page_allows_only_its_own_scripts_and_no_markup_from_text(service):
    first, second = (service.http.get("/").headers["Content-Security-Policy"] for _ in range(2))
    rules = dict(each.split(" ", 1) for each in first.split("; "))
    assert (rules["default-src"], rules["script-src"], rules["frame-ancestors"]) == (
        "'none'",
        "'self'",
        "'none'",
    )
    assert "require-trusted-types-for" in rules and "unsafe" not in first and first != second


def test_only_the_static_folder_is_served_and_an_unchanged_file_is_not_sent_again(service):
    script = service.http.get("/static/playground.js")
    assert "javascript" in script.headers["Content-Type"]
    assert service.http.get(script.url, headers={"If-None-Match": script.headers["ETag"]}).status_code == 304
    for name in ("routes.py", "%2e%2e", "..%2froutes.py", "%00", "x" * 5000):
        problem(service.http.get(f"/static/{name}"), 404, "not_found")


def test_occupancy_by_block_size_is_given_on_request(service):
    body = {"source": SAXPY, "signature": SAXPY_SIGNATURE, "arch": "sm_90", "block": 96}
    (plain,), (full,) = (
        ok(service.http.post("/v1/resources", json=body | x))["results"] for x in ({}, {"by_block": True})
    )
    curve = {each["block"]: each for each in full["occupancy_by_block"]}
    assert (plain["occupancy_by_block"], list(curve)) == ([], list(range(32, 1025, 32)))
    assert (curve[96], curve[32]["fraction"], curve[704]["warps"]) == (full["occupancy"], 0.5, 44)
