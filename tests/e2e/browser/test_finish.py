"""Accessibility, phones, Chinese, and the content security policy on pages that other libraries draw."""

from base64 import b32decode

import pytest
from django_otp.oath import totp
from playwright.sync_api import expect

from tests.harness import says

from .test_markdown import DOCUMENT
from .visitor import DESKTOP, PASSWORD, PHONE


@pytest.mark.parametrize(("theme", "size"), [("light", DESKTOP), ("dark", PHONE)], ids=["light desktop", "dark phone"])
def test_axe_finds_nothing_serious(user, play, theme, size):
    play(says("<think>Hm.</think>", DOCUMENT, finish="length"))
    user.page.emulate_media(color_scheme=theme)
    user.page.set_viewport_size(size)
    user.page.get_by_role("switch").check()
    user.ask("Show me")
    user.check_accessibility()
    user.button("Delete").click()
    user.check_accessibility()
    user.go("/privacy")
    expect(user.page.locator("#records tbody tr, #usage tbody tr")).to_have_count(2)
    user.check_accessibility()
    for url in ("/account/security", "/login"):
        user.go(url)
        user.check_accessibility()


def test_on_a_phone_in_chinese(user, play):
    play(says("好的。"))
    user.page.set_viewport_size(PHONE)
    user.button("Menu").click()
    user.button("简体中文").click()
    expect(user.page.locator("#retain-terms")).to_contain_text("30天")
    user.ask("第一个问题")
    expect(user.page.get_by_role("link", name="第一个问题")).to_be_hidden()
    user.button("对话").click()
    user.button("新对话").click()
    user.expect_messages()
    user.button("对话").click()
    user.page.get_by_role("link", name="第一个问题").click()
    user.expect_messages("第一个问题", "好的。")
    user.button("菜单").click()
    user.button("English").click()
    expect(user.button("Regenerate")).to_be_visible()


def test_set_up_a_second_factor_and_log_in_with_it(user):
    user.page.get_by_role("link", name="Security").click()
    user.page.get_by_role("link", name="Set up").click()
    key = b32decode(user.page.locator("#totp-key").inner_text().replace(" ", ""))
    user.page.get_by_label("Six-digit code").fill(f"{totp(key):06}")
    user.page.get_by_label("Current password").fill(PASSWORD)
    user.button("Turn on").click()
    expect(user.page.get_by_text("Two-step login is on.")).to_be_visible()
    user.button("Log out").click()
    user.log_in(user.name, "/privacy")
    user.page.get_by_label("Six-digit code").fill(f"{totp(key, drift=1):06}")
    user.button("Log in").click()
    expect(user.page.get_by_role("heading", name="Privacy and keys")).to_be_visible()


def test_the_api_docs_and_the_admin_work_under_the_policy(visit):
    admin = visit().log_in("admin", "/admin/")
    for url in ("/admin/", "/admin/auth/user/", "/admin/auth/group/add/", "/api/docs"):
        response = admin.go(url)
        assert response.ok
        assert "unsafe" not in response.headers["content-security-policy"]
    operation = admin.page.locator(".opblock-post").filter(has=admin.page.locator("[data-path='/api/keys']"))
    operation.locator(".opblock-summary-control").click()
    admin.button("Try it out").click()
    admin.button("Execute").click()
    expect(operation.locator(".live-responses-table tbody .response-col_status")).to_have_text("201")
