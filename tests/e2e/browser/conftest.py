"""One server and one Chromium for all the browser tests. Each test has users of its own."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.harness import running

from .visitor import PASSWORD, Visitor

BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
FLAGS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
CLIPBOARD = ["clipboard-read", "clipboard-write"]
ORDINARY_USERS = [f"user{number}" for number in range(40)]
ACCOUNTS = f"""
from django.contrib.auth.hashers import make_password
from django.core.management import call_command
password = make_password({PASSWORD!r})
User.objects.bulk_create(User(username=name, password=password) for name in {[*ORDINARY_USERS, "watcher", "rita"]})
User.objects.filter(username="admin").update(password=password)
User.objects.get(username="watcher").user_permissions.add(Permission.objects.get(codename="view_live_reasoning"))
call_command("grant", "rita", "reviewer")
"""
SESSIONS = """
from django.test import Client
for user in User.objects.filter(username__startswith="user"):
    (client := Client()).force_login(user)
    print("session", user.username, client.session.session_key)
"""

expect.set_options(timeout=15_000)


@pytest.fixture(scope="package")  # no wider: Django refuses the database while Playwright's event loop runs
def browser():
    if not (path := next(filter(None, map(shutil.which, BROWSERS)), None)):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"The browser tests need one of these on PATH: {', '.join(BROWSERS)}.")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=FLAGS) as browser:
        yield browser


@pytest.fixture(scope="package")
def site(browser, upstream, tmp_path_factory):
    prices = {"input": 2, "output": 8}
    models = {name: upstream.model(name, reasoning="direct", price=prices) for name in ("page", "page-other")}
    with running(tmp_path_factory.mktemp("site"), models) as service:
        lines = service.shell(ACCOUNTS + SESSIONS).splitlines()
        service.unused = (line.split()[1:] for line in lines if line.startswith("session "))
        yield service


@pytest.fixture(scope="package")
def idle_pages():
    """Windows are used again, because opening one takes longer than most tests do."""
    return []


@pytest.fixture
def visit(browser, site, idle_pages):
    """Gives a window with no cookies. A script error, a broken policy or a request to another host fails the test."""
    visitors = []

    def open_window(service=site):
        page = idle_pages.pop() if idle_pages else browser.new_context(permissions=CLIPBOARD).new_page()
        visitors.append(Visitor(page, service.url))
        return visitors[-1]

    yield open_window
    idle_pages.extend(visitor.leave() for visitor in visitors)
    assert [fault for visitor in visitors for fault in visitor.faults] == []


@pytest.fixture
def user(visit, site):
    """Someone new, on the chat page. Their session is ready-made, because checking a password is slow on purpose."""
    visitor = visit()
    visitor.name, session = next(site.unused)
    visitor.page.context.add_cookies([{"name": "sessionid", "value": session, "url": site.url}])
    visitor.go("/")
    return visitor


@pytest.fixture
def play(upstream):
    """Sets what the default model replies."""
    return lambda *scripts: upstream.play("page", *scripts)
