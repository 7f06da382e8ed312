"""Editing, and reading what the compiler made."""

import re

from playwright.sync_api import expect

from live_service import hungry, kernel, ok

TWO_KERNELS = """from numba import cuda

@cuda.jit("void(float32[::1])")
def first(a):
    a[0] = a[1] / a[2]

@cuda.jit(["void(int32[::1])", "void(int64[::1])"])
def second(a):
    a[0] += 1
"""


def test_it_opens_on_an_example_whose_every_output_is_shown(playground):
    expect(playground.line("def saxpy")).to_be_visible()
    texts = {
        "PTX": "fma.rn.f32",
        "SASS": "FFMA",
        "LLVM": "define void @saxpy",
        "IR": "param(a)",
        "Types": "# i: int64",
    }
    for tab, text in texts.items():
        playground.show(tab)
        expect(playground.output).to_contain_text(text)
    playground.show("Graph")
    graph = playground.output.get_by_role("img", name="Control flow of saxpy")
    expect(graph.locator(".block")).to_have_count(3)
    expect(graph.locator(".edge")).to_have_count(3)
    graph.locator(".block", has_text="y[i] +=").hover()
    expect(playground.source.locator(".lit")).to_contain_text("y[i] +=")


def test_a_line_lights_its_instructions_and_an_instruction_its_line(playground):
    lit = playground.output.locator(".lit")
    for tab, product, position in (("PTX", "fma.rn.f32", "%ctaid.x"), ("SASS", "FFMA", "SR_CTAID.X")):
        playground.show(tab)
        playground.line("y[i] +=").hover()
        expect(lit.filter(has_text=product)).to_have_count(1)
        expect(lit.filter(has_text=position)).to_have_count(0)
        playground.output.locator(".cm-line", has_text=position).hover()
        expect(playground.source.locator(".lit")).to_contain_text("cuda.grid(1)")


def test_a_mistake_is_underlined_with_its_hint_until_it_is_mended(playground):
    playground.write(kernel("a", 'print("🙂", a[a.size / 2])').replace("\n", "\r\n"), "int64[::1],")
    underlined = playground.source.locator(".cm-lintRange-error")
    expect(underlined).to_have_text("a.size / 2")
    underlined.hover()
    expect(playground.page.locator(".cm-tooltip-lint")).to_contain_text("a.size // 2")
    playground.press("line 5:")
    for _ in "a.size /":
        playground.page.keyboard.press("ArrowRight")
    playground.page.keyboard.type("/")
    playground.settled()
    expect(underlined).to_have_count(0)
    expect(playground.output).to_contain_text("vprintf")


def test_a_late_reply_to_an_older_text_is_dropped(playground):
    page, held = playground.page, []
    # A request that cannot be cancelled stands for a reply that is already on its way.
    page.evaluate(
        "() => { const own = fetch; window.fetch = (url, init) => own(url, {...init, signal: null}) }"
    )
    page.route(
        "**/v1/compile",
        lambda route: held.append(route) if "111" in route.request.post_data else route.fallback(),
    )
    with page.expect_request("**/v1/compile"):
        playground.write(kernel("a", "a[0] = 111", decorator='@cuda.jit("void(i4[::1])")'), "")
    playground.write(kernel("a", "a[0] = 222", decorator='@cuda.jit("void(i4[::1])")'))
    expect(playground.output).to_contain_text("222")
    playground.settled()
    with page.expect_event("requestfinished", lambda each: "111" in (each.post_data or "")):
        held[0].continue_()
    playground.show("Types")
    expect(playground.output).to_contain_text("a[0] = 222")


def test_the_controls_choose_what_is_compiled(playground):
    playground.write(TWO_KERNELS, "")
    expect(playground.output).to_contain_text("div.rn.f32")
    playground.control("fastmath").check()
    expect(playground.output).to_contain_text("div.approx")
    playground.choose("Architecture", "sm_80")
    expect(playground.output).to_contain_text(".target sm_80")
    playground.choose("Kernel", "second")
    expect(playground.output).to_contain_text("add.s32")
    playground.control("Signature").fill("float64[::1],")
    expect(playground.output).to_contain_text("add.rn.f64")
    playground.control("Signature").fill("flaot64[::1],")
    expect(playground.source.get_by_role("listitem")).to_contain_text("float64")


def test_the_gutter_and_the_resources_are_the_services(service, playground):
    source = hungry(30).replace("cuda.syncthreads()", "cuda.syncthreads(); v0 = v0 * v1 + v2")
    reply = ok(service.compile(source, outputs=["lines"], arch="sm_90"))
    playground.choose("Architecture", "sm_90")
    playground.write(source, "")
    expect(playground.figures("Registers")).to_have_text(str(reply["resources"]["registers"]))
    playground.settled()
    (cost,) = (each for each in reply["outputs"]["lines"]["lines"] if each["float64_operations"])
    playground.source.locator(".cm-scroller").evaluate("each => { each.scrollTop = 450 }")
    marker = playground.source.get_by_title("1 float64 instructions")
    expect(marker).to_be_visible()
    assert abs(marker.bounding_box()["y"] - playground.line("syncthreads").bounding_box()["y"]) < 5
    expect(
        playground.source.get_by_title(f"{cost['live_registers']} registers are live").first
    ).to_be_attached()
    expect(playground.resources).to_contain_text("with blocks of 256, limited by registers")
    playground.control("Block").fill("16x4")
    expect(playground.resources).to_contain_text("with blocks of 64")
    assert playground.resources.locator(".series.s0").get_attribute("d").count("L") == 31
    playground.control("max_registers").fill("24")
    expect(playground.figures("Spill stores")).to_have_text(re.compile("^[1-9]"))


def test_a_pinned_version_is_compared_with_an_edit_and_with_another_architecture(playground):
    removed, added = (playground.output.locator(each) for each in (".cm-deletedChunk", ".cm-changedLine"))
    playground.choose("Architecture", "sm_90")
    playground.settled().press("Pin to compare")
    playground.choose("Architecture", "sm_75")
    expect(removed).to_have_text([".target sm_90"])
    expect(added).to_have_text([".target sm_75"])
    expect(playground.resources.locator(".series.pinned")).to_have_attribute("d", re.compile("L"))
    playground.line("y[i] +=").click()
    playground.page.keyboard.press("End")
    playground.page.keyboard.type(" / x[0]")
    expect(playground.figures("SASS instructions").last).to_have_text(re.compile(r"^\+\d\d"))
    playground.show("Edits")
    expect(added).to_have_text([re.compile(r"/ x\[0\]")])
    playground.press("Unpin")
    expect(playground.figures("Registers")).to_have_count(1)


def test_lines_that_two_long_listings_share_are_not_shown_as_changed(playground):
    playground.choose("Example", "Accidental float64")
    expect(playground.output).to_contain_text("slowpath")
    playground.settled().press("Pin to compare")
    playground.control("float32 literals").check()
    expect(playground.output.locator(".cm-deletedChunk").first).to_contain_text("slowpath")
    declaration = playground.output.locator(".cm-line", has_text=".u64 wave_param_1")
    expect(declaration).to_have_class("cm-line")


def test_when_the_service_is_gone_the_page_says_so_and_can_try_again(playground):
    playground.page.route("**/v1/**", lambda route: route.abort())
    playground.control("fastmath").check()
    expect(playground.source).to_contain_text("the service does not answer")
    playground.page.unroute("**/v1/**")
    playground.press("Try again")
    expect(playground.output).to_contain_text("fma.rn.ftz.f32")
