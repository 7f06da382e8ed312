"""Every example of the OpenAPI page works when it is sent as it is."""

import re

import pytest

from live_cluster import LiveCluster
from live_service import ok

# This form needs `grid`, `block` and `args` in a query, and the page has no field for them.
NO_EXAMPLE = ("/v1/run", "text/x-python")


@pytest.fixture(params=["alone", "cluster"])
def api(request, tmp_path):
    if request.param == "alone":
        yield request.getfixturevalue("service")
    else:
        with LiveCluster(tmp_path, target="cpu") as cluster:
            yield cluster.api


def bodies(path, operation):
    """What the page sends for each content type, as keywords of httpx."""
    if "requestBody" not in operation:
        return [{}]
    found = []
    for media_type, form in operation["requestBody"]["content"].items():
        if media_type == "application/json":
            found.append({"json": form["example"]})
        elif media_type == "multipart/form-data":
            parts = form["schema"]["properties"].items()
            found.append({"files": {name: (None, part["examples"][0]) for name, part in parts}})
        elif (path, media_type) != NO_EXAMPLE:
            found.append({"content": form["example"], "headers": {"Content-Type": media_type}})
    return found


def test_every_route_has_an_example_that_works(api):
    paths = ok(api.http.get("/openapi.json"))["paths"]
    assert {"/v1/compile", "/v1/run", "/v1/contexts/{id}/kernels"} <= paths.keys()
    contexts = []

    def value_of(parameter):
        if examples := parameter.get("examples"):
            return next(iter(examples.values()))["value"]
        field, path = re.fullmatch(
            r"The `(\w+)` in a reply of `POST (\S+)`\.", parameter["description"]
        ).groups()
        return send("post", path, bodies(path, paths[path]["post"])[0]).json()[field]

    def send(method, path, body):
        operation = paths[path][method]
        values = {each["name"]: value_of(each) for each in operation.get("parameters", ())}
        query = {name: value for name, value in values.items() if f"{{{name}}}" not in path}
        reply = api.http.request(method, path.format(**values), params=query, **body)
        assert reply.is_success and str(reply.status_code) in operation["responses"], (path, reply.text)
        if (method, path) == ("post", "/v1/contexts"):
            contexts.append(reply.json()["id"])
        return reply

    for path, operations in paths.items():
        for method, operation in operations.items():
            for body in bodies(path, operation):
                reply = send(method, path, body)
                if path == "/v1/resources":
                    # A kernel that fails is still a 200 there.
                    assert {bool(each["resources"]) for each in reply.json()["results"]} == {True}
            while contexts:
                api.http.delete(f"/v1/contexts/{contexts.pop()}")


def test_errors_are_documented_as_problems(service):
    paths = ok(service.http.get("/openapi.json"))["paths"]
    for route in ("/v1/compile", "/v1/run"):
        assert list(paths[route]["post"]["responses"]["422"]["content"]) == ["application/problem+json"]
