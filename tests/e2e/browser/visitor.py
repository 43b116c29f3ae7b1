"""A person at a browser."""

from urllib.parse import urljoin

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

PASSWORD = "violet-anchor-41"
DESKTOP = {"width": 1280, "height": 720}
PHONE = {"width": 390, "height": 800}


class Visitor:
    def __init__(self, page, origin):
        self.page, self.origin, self.faults = page, origin, []
        page.set_default_timeout(15_000)
        self._listeners = {"pageerror": self._note_error, "console": self._check_policy, "request": self._check_host}
        for event, listener in self._listeners.items():
            page.on(event, listener)
        self.box = page.locator("#message")
        self.answer = page.locator(".answer").last
        self.problem = page.locator("#problem")
        self.conversations = page.locator("#conversations .grow")

    def leave(self):
        """The window, made ready for someone else."""
        self.page.goto("about:blank")
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)
        self.page.context.clear_cookies()
        self.page.context.set_offline(False)
        self.page.set_viewport_size(DESKTOP)
        self.page.emulate_media(color_scheme="light")
        return self.page

    def _note_error(self, error):
        self.faults.append(str(error))

    def _check_policy(self, line):
        if "Content Security Policy" in line.text:
            self.faults.append(line.text)

    def _check_host(self, request):
        if not request.url.removeprefix("blob:").startswith((f"{self.origin}/", "data:")):
            self.faults.append(f"asked for {request.url}")

    def go(self, path):
        return self.page.goto(urljoin(self.origin, path))

    def api(self, path):
        return self.page.request.get(self.origin + path).json()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def confirm(self, name):
        self.page.get_by_role("dialog").get_by_role("button", name=name, exact=True).click()

    def log_in(self, name, url="/"):
        self.name = name
        self.go(url)
        self.page.locator("[name=username]").fill(name)
        self.page.locator("[name=password]").fill(PASSWORD)
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")
        return self

    def send(self, text):
        self.box.fill(text)
        expect(self.page.locator("#send")).to_be_enabled()
        expect(self.page.locator("#send")).to_be_visible()
        self.box.press("Enter")

    def wait_for_answer(self):
        expect(self.answer.locator("footer")).to_be_visible()
        expect(self.page.locator("#send")).to_be_visible()

    def ask(self, text):
        self.send(text)
        self.wait_for_answer()

    def expect_messages(self, *texts):
        expect(self.page.locator(".question, .answer:not(.blank) .content")).to_have_text(list(texts))

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")

    def check_accessibility(self):
        found = Axe().run(self.page).response["violations"]
        serious = {
            it["id"]: [node["html"] for node in it["nodes"]] for it in found if it["impact"] in ("serious", "critical")
        }
        assert serious == {}, f"{self.page.url}: {serious}"
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page scrolls sideways"
