"""Links, the keyboard, themes and narrow windows."""

import base64
import json
import zlib

import pytest
from playwright.sync_api import expect

from live_service import kernel

# The first format of a link. It must keep opening.
VERSION_1 = {
    "version": {
        "source": kernel("a, n", "a[0] = n"),
        "kernel": "k",
        "signature": "i4[::1], i4",
        "arch": "sm_80",
        "options": {"opt": False},
    },
    "pinned": None,
    "tab": "types",
    "isRaw": False,
    "grid": "2",
    "block": "3",
    "sharedBytes": "0",
    "inputs": {"a": {"fill": "ones", "text": "2"}, "n": {"fill": "zeros", "text": "9"}},
    "view": "table",
}


def fragment(state):
    return "#1." + base64.urlsafe_b64encode(
        zlib.compress(json.dumps(state).encode(), wbits=-15)
    ).decode().rstrip("=")


def controls(playground):
    read = "all => all.map(each => each.type == 'checkbox' ? each.checked : each.value)"
    return playground.page.locator("input, select").evaluate_all(read)


def test_a_link_holds_the_whole_state_and_runs_nothing(visit, playground):
    playground.choose("Example", "Accidental float64")
    playground.settled().press("Pin to compare")
    playground.line("def wave").click()
    playground.page.keyboard.press("End")
    playground.page.keyboard.insert_text("  # größe 🙂")
    playground.control("float32 literals").check()
    playground.choose("Architecture", "sm_80")
    playground.control("Shape of out").fill("77")
    playground.show("Edits")
    playground.settled()
    link = playground.copied(playground.page, "Copy link")
    expect(playground.page).to_have_url(link)

    other = visit(link).settled()
    expect(other.output.locator(".cm-changedLine")).to_contain_text("# größe 🙂")
    assert controls(other) == controls(playground)
    assert "/v1/compile" in other.paths and "/v1/run" not in other.paths


def test_a_link_of_the_first_format_opens_in_a_page_that_is_open(playground):
    playground.run()
    playground.paths.clear()
    playground.page.evaluate("hash => { location.hash = hash }", fragment(VERSION_1))
    expect(playground.output).to_contain_text("# n: int32")
    expect(playground.control("unoptimised")).to_be_checked()
    assert "/v1/run" not in playground.settled().paths
    playground.run()
    assert playground.download().tolist() == [9, 1]
    playground.choose("Example", "Printing")
    playground.page.go_back()
    expect(playground.line("a[0] = n")).to_be_visible()


@pytest.mark.parametrize(
    "hash",
    [
        fragment(VERSION_1)[:-20],
        "#2." + fragment(VERSION_1)[3:],
        fragment({"version": {"source": " " * (5 << 20)}}),
    ],
    ids=["cut short", "later", "too large"],
)
def test_a_link_that_cannot_be_read_says_so(service, visit, hash):
    playground = visit(f"{service.url}/{hash}")
    expect(playground.page.get_by_role("alert")).to_contain_text("This link is cut short")
    expect(playground.line("def saxpy")).to_be_visible()


def test_it_works_by_keyboard_alone(playground):
    page, keyboard = playground.page, playground.page.keyboard

    def tab_to(target):
        for _ in range(30):
            keyboard.press("Tab")
            if target.evaluate("each => each === document.activeElement"):
                return
        pytest.fail(f"Tab does not reach {target}")

    tab_to(playground.editor)
    for key in ("ControlOrMeta+End", "ArrowUp", "End"):
        keyboard.press(key)
    expect(playground.output.locator(".lit", has_text="fma.rn.f32")).to_have_count(1)
    keyboard.type(" + x[1]")
    keyboard.press("ControlOrMeta+Enter")
    expect(playground.runner.locator("tbody td").first).to_have_text("2")
    keyboard.press("Escape")
    tab_to(page.get_by_role("tab", name="PTX"))
    for key, tab in (("ArrowLeft", "Types"), ("Home", "PTX"), ("ArrowRight", "SASS")):
        keyboard.press(key)
        expect(page.get_by_role("tab", name=tab, selected=True)).to_be_focused()
    expect(playground.output).to_contain_text("FFMA")
    tab_to(playground.control("Value of a"))
    keyboard.type("10")
    keyboard.press("Enter")
    expect(playground.runner.locator("tbody td").nth(1)).to_have_text("12")


def test_the_theme_follows_the_system_unless_one_is_chosen(visit):
    def is_dark():
        colour = playground.source.evaluate("each => getComputedStyle(each).backgroundColor")
        return int(colour[4:].split(",")[0]) < 128

    playground = visit(color_scheme="dark")
    assert is_dark()
    playground.choose("Theme", "Light")
    assert not is_dark()
    playground.page.reload()
    assert not is_dark()


def test_a_narrow_window_needs_no_sideways_scrolling(visit):
    playground = visit(viewport={"width": 360, "height": 640})
    playground.choose("Example", "Mandelbrot")
    playground.run()
    playground.settled().press("Pin to compare")
    expect(playground.figures("Registers")).to_have_count(3)
    assert playground.page.evaluate("document.documentElement.scrollWidth") <= 360
    for panel in (
        playground.source,
        playground.output,
        playground.runner.get_by_role("img"),
        playground.resources,
    ):
        box = panel.bounding_box()
        assert box["width"] > 250 and box["height"] > 150
