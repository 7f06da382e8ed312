"""What a user does on the page."""

import io
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import expect

PIXEL = "(canvas, [x, y]) => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data]"


class Playground:
    def __init__(self, page, url):
        self.page, self.faults, self.paths = page, [], []
        self._host = urlsplit(url).netloc
        self.source, self.output, self.runner, self.resources = (
            page.get_by_role("region", name=name, exact=True)
            for name in ("Source", "Compiled code", "Run", "Resources")
        )
        self.editor = page.get_by_label("Python source")
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("dialog", lambda dialog: self.faults.append(f"a script ran: {dialog.message}"))
        page.on("console", self._note_message)
        page.on("request", self._note_request)
        page.goto(url)

    def _note_message(self, message):
        # The browser logs every reply that is not a success.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)

    def _note_request(self, request):
        parts = urlsplit(request.url)
        self.paths.append(parts.path)
        if parts.netloc != self._host:
            self.faults.append(f"it asked {request.url}")

    def settled(self, status="Compiled"):
        expect(self.source.get_by_role("status")).to_have_text(status)
        return self

    def control(self, label):
        return self.page.get_by_label(label, exact=True)

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label, exact=True).select_option(option)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def show(self, tab):
        self.page.get_by_role("tab", name=tab, exact=True).click()

    def write(self, source, signature=None):
        self.editor.click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.evaluate("text => navigator.clipboard.writeText(text)", source)
        self.page.keyboard.press("ControlOrMeta+v")
        if signature is not None:
            self.control("Signature").fill(signature)

    def launch_with(self, grid, block):
        self.control("Grid").fill(grid)
        self.control("Block").fill(block)

    def line(self, text):
        return self.source.locator(".cm-line", has_text=text)

    def figures(self, title):
        return self.resources.get_by_role("row", name=title).get_by_role("cell")

    def run(self):
        with self.page.expect_response("**/v1/run"):
            self.press("Run")
        expect(self.runner.get_by_role("status")).not_to_have_text("Running…")

    def download(self):
        with self.page.expect_download() as caught:
            self.press("Download")
        return np.load(io.BytesIO(caught.value.path().read_bytes()))

    def copied(self, panel, name):
        """What a button puts on the clipboard, which it also shows."""
        panel.get_by_role("button", name=name).click()
        shown = self.control("Copied text").input_value()
        assert self.page.evaluate("navigator.clipboard.readText()") == shown
        self.page.keyboard.press("Escape")
        expect(self.page.get_by_role("dialog")).to_have_count(0)
        return shown
