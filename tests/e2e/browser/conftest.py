"""One server and one Chromium for all the browser tests. Each test has users of its own."""

import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.harness import running

from .visitor import PASSWORD, Visitor

BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
FLAGS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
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


@pytest.fixture
def new_name(site):
    return next(site.unused)[0]


@pytest.fixture
def visit(browser, site):
    """Opens a browser window. The test fails if a script fails, the policy is broken, or another host is asked."""
    visitors = []
    with ExitStack() as stack:

        def open_window(service=site, **options):
            context = stack.enter_context(browser.new_context(base_url=service.url, **options))
            visitors.append(Visitor(context.new_page(), service.url))
            return visitors[-1]

        yield open_window
    assert [fault for visitor in visitors for fault in visitor.faults] == []


@pytest.fixture
def user(visit, site):
    """Someone new, on the chat page. Their session is ready-made, because checking a password is slow on purpose."""
    visitor = visit(permissions=["clipboard-read", "clipboard-write"])
    visitor.name, session = next(site.unused)
    visitor.page.context.add_cookies([{"name": "sessionid", "value": session, "url": site.url}])
    visitor.page.goto("/")
    return visitor


@pytest.fixture
def play(upstream):
    """Sets what the default model replies."""
    return lambda *scripts: upstream.play("page", *scripts)
