"""What a run is given, and that the page says what its results leave out."""

import os
import re

import numpy as np
from playwright.sync_api import expect

from live_service import kernel
from playground.page import PIXEL

STALE = re.compile("stale")


def test_a_pasted_program_gets_none_of_the_last_ones_settings(playground):
    playground.choose("Example", "Printing")
    playground.settled().control("Signature").fill("int32,")
    expect(playground.page.get_by_text("in place of the decorator's")).to_be_visible()
    source = kernel("a", "a[cuda.grid(2)] += 1 + 1e-12", decorator='@cuda.jit("void(f8[:, ::1])")')
    playground.write(source)
    playground.run()
    np.testing.assert_array_equal(playground.download(), np.full((32, 32), 1 + 1e-12))
    expect(playground.control("Grid")).to_have_attribute("placeholder", "2, 2")
    playground.control("Shape of a").fill("48, 48")
    playground.write(f"{source}\n# The same kernel keeps them.\n")
    playground.run()
    np.testing.assert_array_equal(playground.download(), np.full((48, 48), 1 + 1e-12))


def test_values_are_typed_as_in_python_and_a_change_dims_the_result(playground):
    playground.write(
        kernel("out, z, t", "out[0], out[1], out[2] = z, t[0], t[1]"), "c16[::1], c16, UniTuple(f8, 2)"
    )
    playground.control("Shape of out").fill("3")
    for z, t in [("1+2j", "(.5, 1.)"), ("(-.5 - 1e-3j)", "(1_000, +2)"), ("3J", "[-.25, 1.e2]")]:
        playground.control("Value of z").fill(z)
        playground.control("Value of t").fill(t)
        playground.run()
        assert playground.download().tolist() == [eval(z), *eval(t)]
    results = playground.runner.locator(".results")
    expect(results).not_to_have_class(STALE)
    playground.control("Value of z").fill("4")
    expect(results).to_have_class(STALE)


def test_the_grid_follows_a_file_and_a_file_saved_again_is_asked_for(playground, tmp_path):
    path = tmp_path / "y.npy"
    np.save(path, np.zeros(2048))
    playground.write(kernel("y", "y[cuda.grid(1)] += 1"), "f8[::1],")
    playground.control("Fill of y").select_option("file")
    playground.control("File for y").set_input_files(path)
    expect(playground.control("Grid")).to_have_attribute("placeholder", "8")
    playground.run()
    assert playground.download().tolist() == [1] * 2048
    np.save(path, np.ones(2048))
    os.utime(path, (1, 1))
    playground.press("Run")
    expect(playground.runner).to_contain_text("choose the file again")


def test_plots_and_images_say_what_they_leave_out(playground):
    body = (
        "i = cuda.grid(1)\nassert i < 2048\nline[i] = math.nan if i % 100 == 7 else 1e6 + i\nz[i] = -i\n"
        "rgb[0, 0, 0], rgb[0, 0, 1] = 1.02, 0.204"
    )
    playground.write(kernel("line, z, rgb", body, "import math"), "f8[::1], c8[::1], f4[:, :, ::1]")
    for name, shape in {"line": "2048", "z": "2048", "rgb": "32, 32, 3"}.items():
        playground.control(f"Shape of {name}").fill(shape)
    playground.run()
    expect(playground.runner).to_contain_text("21 of 2,048 values are nan or inf")
    expect(playground.runner).to_contain_text("Tick debug")
    expect(playground.runner.locator(".tick")).to_have_text(["1000000", "1001000", "1002000", "1003000"])
    playground.choose("Array", "z")
    expect(playground.runner).to_contain_text("magnitudes")
    playground.choose("Array", "rgb")
    picture = playground.runner.get_by_role("img", name="Image of rgb")
    expect(picture).to_have_attribute("width", "32")
    assert picture.evaluate(PIXEL, [0, 0]) == [255, 51, 0, 255]


def test_an_old_listing_lights_no_line_of_an_edited_source(playground):
    playground.line("y[i] +=").click()
    expect(playground.output.locator(".lit").first).to_be_visible()
    playground.page.keyboard.type("$")
    playground.settled("Not compiled")
    expect(playground.output.locator(".lit")).to_have_count(0)


def test_tabbing_past_the_editor_and_undoing_after_an_example_edit_nothing(playground):
    playground.choose("Example", "Printing")
    expect(playground.settled().editor).to_contain_text("def hello")
    before = playground.editor.inner_text()
    playground.editor.focus()
    playground.page.keyboard.press("Tab")
    expect(playground.editor).not_to_be_focused()
    playground.editor.click()
    playground.page.keyboard.press("ControlOrMeta+z")
    assert playground.editor.inner_text() == before
