"""Runs, their results, and the commands that repeat them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from live_service import LiveService, kernel, npy, wait_until
from playground.page import PIXEL

HOSTILE = """</script><img src=x onerror=alert(1)> '$(touch hit)' `touch hit` \\ \"\"\" größe"""


def shell(command, directory, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh"],
        input=command,
        cwd=directory,
        env=os.environ | {"PATH": path} | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def python(program):
    names = {}
    exec(program, names)
    return names["reply"]


def test_every_example_runs_and_gives_what_it_should(playground):
    a, b = (
        np.random.RandomState(at).random_sample(x).astype("f4") for at, x in enumerate([(64, 100), (100, 64)])
    )
    time = np.arange(1000)
    expected = {
        "Scale and add": 2 * np.arange(20) + 1,
        "Tiled matrix product": a @ b,
        "Sum with warp shuffles": [100_000],
        "Accidental float64": np.exp(-0.005 * time) * np.sin(0.08 * time),
        "A ufunc": np.sin(np.arange(240) / 9) * np.cos(np.arange(160)[:, None] / 14),
    }
    offered = playground.page.get_by_role("combobox", name="Example").get_by_role("option").all_inner_texts()
    assert set(offered) == {*expected, "Mandelbrot", "Printing", "A mistake"}
    for name, values in expected.items():
        playground.choose("Example", name)
        playground.run()
        np.testing.assert_allclose(playground.download(), values, rtol=1e-5, atol=1e-5)
    expect(playground.runner.get_by_role("status")).to_contain_text(" ms on the ")

    playground.choose("Example", "Mandelbrot")
    playground.run()
    picture = playground.runner.get_by_role("img", name="Image of image")
    inside, edge, far = (picture.evaluate(PIXEL, each) for each in ([450, 256], [352, 236], [0, 0]))
    assert inside == [8, 10, 36, 255] and sum(inside) < sum(far) < sum(edge)

    playground.choose("Example", "Printing")
    playground.run()
    printed = playground.runner.get_by_role("log").inner_text().splitlines()
    assert sorted(printed) == [f"block {x} thread {y}" for x in range(2) for y in range(3)]

    playground.choose("Example", "A mistake")
    expect(playground.source.get_by_role("listitem")).to_contain_text("i // 2")


def test_an_uploaded_file_is_shown_as_a_table_a_plot_and_an_image(playground):
    given = np.asfortranarray([[2**62 + 1, -2, 3], [4, 5, 6]], ">i8")
    playground.write(kernel("a", "a[1, 2] = 60"), "int64[::1, :],")
    playground.launch_with("1", "1")
    playground.control("Fill of a").select_option("file")
    playground.press("Run")
    expect(playground.runner).to_contain_text("a has no file")
    playground.control("File for a").set_input_files({"name": "a.npy", "mimeType": "", "buffer": npy(given)})
    playground.run()
    cells = playground.runner.locator("tbody td")
    expect(cells).to_have_text([str(2**62 + 1), "-2", "3", "4", "5", "60"])
    playground.choose("Show as", "plot")
    expect(playground.runner.get_by_role("img", name="Plot of a").locator(".series")).to_have_count(2)
    playground.choose("Show as", "image")
    assert playground.runner.get_by_role("img", name="Image of a").evaluate(PIXEL, [0, 0]) == [
        252,
        250,
        200,
        255,
    ]
    playground.control("File for a").set_input_files(
        {"name": "a.npy", "mimeType": "", "buffer": npy(np.ones((2, 3)))}
    )
    playground.run()
    expect(playground.runner.get_by_role("listitem")).to_contain_text("float64")


def test_numbers_of_every_kind_are_spelt_exactly(playground):
    body = "f[0], f[1], f[2] = 0.1, math.nan, -math.inf\nc[0] = 1 - 2j\nb[1] = flag\nh[0] = pair[1]"
    signature = "float32[::1], complex64[::1], boolean[::1], float16[::1], boolean, UniTuple(float64, 2)"
    playground.write(kernel("f, c, b, h, flag, pair", body, "import math"), signature)
    for label, text in {
        "Shape of f": "3",
        "Shape of c": "2",
        "Shape of b": "(2,)",
        "Shape of h": "1",
    }.items():
        playground.control(label).fill(text)
    playground.launch_with("1", "1")
    playground.control("Value of flag").fill("True")
    playground.control("Value of pair").fill("(1, 0.3)")
    playground.control("Fill of c").select_option("range")
    playground.run()
    for name, cells in {"f": "0.1 nan -inf", "c": "1-2j 1+0j", "b": "False True", "h": "0.3"}.items():
        playground.choose("Array", name)
        expect(playground.runner.locator("tbody td")).to_have_text(cells.split())


def test_a_run_that_fails_says_why_and_where(playground):
    playground.write(kernel("a", "print(7)\na[cuda.grid(1) + 1024] = 1"), "float32[::1],")
    playground.control("boundscheck").check()
    playground.launch_with("1", "1")
    playground.run()
    expect(playground.runner.get_by_role("listitem")).to_contain_text("index 1024 is out of bounds")
    expect(playground.runner.get_by_role("log")).to_have_text("7")
    expect(playground.source.locator(".cm-lintRange-error")).to_contain_text("a[cuda.grid(1) + 1024]")
    for label, text, words in [
        ("Shape of a", "100000, 100000", "more than 67,108,864 elements"),
        ("Shape of a", "ten", "whole numbers"),
        ("Grid", "-1", "the grid is -1"),
    ]:
        playground.control(label).fill(text)
        playground.press("Run")
        expect(playground.runner.get_by_role("listitem")).to_contain_text(words)


def test_stop_ends_an_endless_kernel(service, playground):
    playground.write(kernel("a", "while cuda.atomic.add(a, 0, 0) == 0:\n    pass"), "int32[::1],")
    playground.press("Run")
    expect(playground.runner.get_by_role("button", name="Stop")).to_be_visible()
    wait_until(lambda: service.metric("ptxd_queue_depth", queue="run"))
    playground.press("Stop")
    wait_until(lambda: not service.metric("ptxd_queue_depth", queue="run"))


def test_copied_commands_repeat_the_run_whatever_its_text_holds(playground, tmp_path):
    total = "small[JSON] + large[-1 - JSON] * k[1] + given[JSON] + n"
    body = f"# {HOSTILE}\nJSON = cuda.grid(1)\ngröße[JSON] = {total}"
    signature = "float64[::1], uint8[::1], float32[::1], int16[::1], UniTuple(int64, 2), int64"
    playground.write(kernel("größe, small, large, given, k, n", body), signature)
    playground.launch_with("1", "32")
    name = 'it\'s "$(touch hit)"; a,b.npy'
    np.save(tmp_path / name, np.arange(32, dtype=np.int16))
    for label, text in {"Shape of größe": "32", "Shape of small": "32", "Shape of large": "5000"}.items():
        playground.control(label).fill(text)
    playground.control("Value of k").fill("[0, 1000]")
    for array, fill in {"small": "random", "large": "random", "given": "file"}.items():
        playground.control(f"Fill of {array}").select_option(fill)
    playground.control("File for given").set_input_files(tmp_path / name)
    playground.run()
    shown = playground.download()
    assert len(set(shown)) == 32

    reply = json.loads(shell(playground.copied(playground.runner, "Copy as curl"), tmp_path))
    assert reply["arrays"]["größe"]["data"] == shown.tolist()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        assert (
            python(playground.copied(playground.runner, "Copy as Python"))["arrays"]["größe"].tolist()
            == shown.tolist()
        )
    playground.show("Types")
    playground.control("fastmath").check()
    playground.settled()
    reply = json.loads(shell(playground.copied(playground.output, "Copy as curl"), tmp_path))
    assert reply == python(playground.copied(playground.output, "Copy as Python"))
    assert HOSTILE in reply["outputs"]["types"] and not (tmp_path / "hit").exists()


def test_source_names_and_output_stay_text(playground):
    playground.write(kernel("a", f"print({HOSTILE!r})"), "int64[::1],")
    playground.launch_with("1", "1")
    playground.run()
    expect(playground.runner.get_by_role("log")).to_have_text(HOSTILE)
    for tab in ("IR", "Graph", "Types"):
        playground.show(tab)
    playground.control("Signature").fill("<img src=x onerror=alert(1)>")
    expect(playground.source.get_by_role("listitem")).to_contain_text("<img src=x")
    expect(playground.page.locator("img:not(.cm-widgetBuffer)")).to_have_count(0)


def test_it_asks_for_a_key_and_keeps_it_out_of_links_and_commands(visit, tmp_path):
    with LiveService(tmp_path, api_keys="us:open-sesame", target="cpu") as locked:
        playground = visit(f"{locked.url}/")
        dialog = playground.page.get_by_role("dialog", name="API key")
        for said, key in (("needs a key", "wrong"), ("refuses that key", " open-sesame ")):
            expect(dialog).to_contain_text(said)
            dialog.get_by_label("Key").fill(key)
            playground.page.keyboard.press("Enter")
        playground.settled().page.reload()
        playground.settled()
        command = playground.copied(playground.runner, "Copy as curl")
        assert "sesame" not in command + playground.copied(playground.runner, "Copy as Python")
        assert json.loads(shell(command, tmp_path, PTXD_API_KEY="open-sesame"))["arrays"]["y"]["data"][
            :2
        ] == [1, 3]
        other = visit(playground.copied(playground.page, "Copy link"))
        expect(other.page.get_by_role("dialog", name="API key")).to_contain_text("needs a key")
