"""Opting in, review, withdrawal, keys, export and erasure, as people do them."""

import json

from playwright.sync_api import expect

from tests.harness import says

from .visitor import PASSWORD

RECORDS = "/admin/reasoning_vault/record/"
SWITCH = "Keep reasoning for review"


def cells(user, section):
    return user.page.locator(f"#{section} tbody tr").first.get_by_role("cell")


def test_opt_in_be_reviewed_and_withdraw(user, visit, play):
    play(says("<think>Write to ada@example.org about the <b>refund</b>.</think>Refund sent."))
    switch = user.page.get_by_role("switch", name=SWITCH)
    expect(switch).not_to_be_checked()
    expect(user.page.locator("#retain-terms")).to_contain_text("for 30 days. Purpose: Finding and fixing faults")
    user.ask("Not kept")
    switch.check()
    expect(user.page.locator("#retain-terms")).to_contain_text("each read is logged")
    user.ask("Kept")
    expect(user.answer.locator(".facts")).to_contain_text("reasoning kept")
    assert "refund</b>" not in user.page.content()

    reviewer = visit().log_in("rita", RECORDS)
    rows = reviewer.page.get_by_role("row").filter(has=reviewer.page.get_by_text(user.name, exact=True))
    expect(rows).to_have_count(1)
    rows.get_by_role("link").click()
    record = reviewer.page.url
    reviewer.page.get_by_label("Reason").fill("Checking a complaint")
    reviewer.button("Reveal").click()
    expect(reviewer.page.get_by_text("Write to [EMAIL_1] about the <b>refund</b>.")).to_be_visible()

    user.page.get_by_role("link", name="Privacy and keys").click()
    expect(cells(user, "records").nth(2)).to_have_text("1")  # times read
    user.button("Withdraw all").click()
    user.confirm("Withdraw")
    expect(user.page.get_by_text("No reasoning of yours is kept.")).to_be_visible()
    assert reviewer.go(record).status == 404
    user.page.go_back()
    user.expect_messages("Not kept", "Refund sent.", "Kept", "Refund sent.")
    expect(switch).not_to_be_checked()


def test_the_switch_belongs_to_one_conversation_and_asks_before_it_erases(user, visit, play):
    def kept():
        return len(user.api("/api/me/records")["results"])

    play(says("<think>Hm.</think>Yes."))
    switch = user.page.get_by_role("switch", name=SWITCH)
    switch.check()
    user.ask("Kept")
    user.button("New chat").click()
    expect(switch).not_to_be_checked()
    user.page.get_by_role("link", name="Kept").click()
    expect(switch).to_be_checked()

    switch.click()
    user.confirm("Cancel")
    expect(switch).to_be_checked()
    assert kept() == 1
    switch.click()
    user.confirm("Stop and erase")
    expect(user.page.locator("#retain-terms")).to_contain_text("Off.")
    assert kept() == 0

    other = visit()
    other.page.context.add_cookies(user.page.context.cookies())
    other.go(user.page.url)
    other.page.get_by_role("switch", name=SWITCH).check()
    expect(other.page.locator("#retain-terms")).to_contain_text("On:")
    user.ask("Kept again")
    expect(switch).to_be_checked()


def test_keys_usage_export_and_erasure(user, play, site):
    play(says("Hello.", usage={"prompt_tokens": 1000, "completion_tokens": 500}))
    user.go("/privacy")
    user.page.get_by_label("Name of the new key").fill("<i>laptop</i>")
    user.button("Create key").click()
    user.button("Copy").click()
    key = user.clipboard()
    assert site.call("POST", "/api/chat", {"message": "By key"}, key).status == 200
    user.page.reload()
    expect(cells(user, "keys").first).to_have_text("<i>laptop</i>")
    assert key not in user.page.content()
    user.page.get_by_label("Group usage").select_option("model")
    expect(cells(user, "usage")).to_have_text(["page", "1", "1,000", "500", "0", "$0.006"])
    user.button("Revoke").click()
    user.confirm("Revoke")
    expect(cells(user, "keys").last).to_have_text("Revoked")
    assert site.call("GET", "/api/me", key=key).status == 401

    with user.page.expect_download() as download:
        user.page.get_by_role("link", name="Export my data").click()
    assert json.loads(download.value.path().read_bytes())["conversations"][0]["title"] == "By key"

    user.button("Erase my data").click()
    expect(user.button("Erase")).to_be_disabled()
    user.page.keyboard.type(f"{user.name}\n")
    with user.page.expect_download() as download:
        user.page.get_by_role("link", name="Download the receipt").click()
    assert json.loads(download.value.path().read_bytes())["status"] == "deleted"
    assert user.api("/api/conversations")["results"] == []


def test_with_only_the_demo_and_no_vault(visit, start_service):
    service = start_service(THINKVAULT_VAULT="off")
    service.shell(f"user = User.objects.get(); user.set_password({PASSWORD!r}); user.save()")
    admin = visit(service).log_in("admin")
    expect(admin.page.get_by_text("No real model is connected yet.")).to_be_visible()
    expect(admin.page.get_by_role("switch", name=SWITCH)).to_be_hidden()
    admin.go("/privacy")
    expect(admin.page.get_by_text("this service has no vault")).to_be_visible()
    expect(admin.page.get_by_text("You have not asked anything yet.")).to_be_visible()
