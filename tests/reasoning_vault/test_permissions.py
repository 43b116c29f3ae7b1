"""Every endpoint and admin page, against everyone."""

from types import SimpleNamespace

import pytest
from django.contrib import admin
from django.contrib.auth.models import Permission
from django.test import Client
from django.urls import resolve
from django_otp import DEVICE_ID_SESSION_KEY
from django_otp.plugins.otp_totp.models import TOTPDevice

from reasoning_vault import urls
from reasoning_vault.admin.base import RoleAdmin
from reasoning_vault.models import AuditEvent, Grant, Policy, Role
from tests.reasoning_vault.cast import PHRASE, api, body_of, browser, events, hold, keep, later, reveal, run

ADMIN = "/admin/reasoning_vault"
WHY = {"reason": "a complaint"}
ENDPOINTS = [
    ("reviewer", "get", "/api/vault/records", None),
    ("reviewer", "post", "/api/vault/records/export", WHY | {"records": ["{record}"]}),
    ("reviewer", "post", "/api/vault/records/{record}/reveal", WHY),
    ("reviewer", "post", "/api/vault/records/{record}/label", {"label": "flawed"}),
    ("auditor", "get", "/api/vault/audit", None),
    ("auditor", "get", "/api/vault/audit/export", None),
    ("auditor", "post", "/api/vault/audit/verify", None),
    ("custodian", "get", "/api/vault/holds", None),
    ("custodian", "post", "/api/vault/holds", WHY | {"user": "owner"}),
    ("custodian", "delete", "/api/vault/holds/{hold}", None),
    ("custodian", "get", "/api/vault/grants", None),
    ("custodian", "post", "/api/vault/grants", {"user": "colleague", "role": "reviewer"}),
    ("custodian", "delete", "/api/vault/grants/{grant}", None),
    ("custodian", "get", "/api/vault/policies", None),
    ("custodian", "put", "/api/vault/policies/short", {"keep_seconds": 60}),
    ("custodian", "get", "/api/vault/erasures", None),
    ("custodian", "post", "/api/vault/erasures", WHY | {"user": "owner"}),
    ("custodian", "get", "/api/vault/purge", None),
]
PAGES = [
    ("reviewer", "get", "/record/", None),
    ("reviewer", "post", "/record/", {"action": "export", "_selected_action": ["{record}"]}),
    ("reviewer", "post", "/record/", {"action": "label_unsafe", "_selected_action": ["{record}"]}),
    ("reviewer", "get", "/record/{record}/change/", None),
    ("reviewer", "post", "/record/{record}/change/", WHY),
    ("reviewer", "post", "/record/export/", WHY | {"records": ["{record}"]}),
    ("auditor", "get", "/auditevent/", None),
    ("auditor", "get", "/auditevent/export/", None),
    ("auditor", "post", "/auditevent/verify/", {}),
    ("custodian", "get", "/policy/", None),
    ("custodian", "post", "/policy/add/", {"name": "short", "keep": "1h"}),
    ("custodian", "get", "/policy/{policy}/change/", None),
    ("custodian", "post", "/policy/{policy}/change/", {"keep": "1h", "default": "on"}),
    ("custodian", "get", "/hold/", None),
    ("custodian", "post", "/hold/add/", WHY | {"user": "owner"}),
    ("custodian", "post", "/hold/", {"action": "release", "_selected_action": ["{hold}"]}),
    ("custodian", "post", "/hold/", {"action": "release", "_selected_action": ["{hold}"], "confirmed": "yes"}),
    ("custodian", "get", "/grant/", None),
    ("custodian", "post", "/grant/add/", {"user": "colleague", "role": "reviewer", "days": 1}),
    ("custodian", "post", "/grant/", {"action": "revoke", "_selected_action": ["{grant}"]}),
    ("custodian", "get", "/erasure/", None),
    ("custodian", "post", "/erasure/add/", WHY | {"user": "owner", "confirm": "owner"}),
]
EVERYONE = [*Role.values, "owner", "stranger", "staff", "superuser"]


@pytest.fixture
def world(cast):
    for name in [*EVERYONE, "colleague"]:
        getattr(cast, name)
    cast.staff.user_permissions.set(Permission.objects.all())
    run("grant", "colleague", "auditor")
    ids = {"record": keep(cast.owner).pk, "hold": hold(cast.stranger).pk, "policy": Policy.objects.get().pk}
    ids["grant"] = Grant.objects.get(user=cast.colleague).pk

    def send(client, method, path, body):
        if body:
            body = {
                name: [value[0].format(**ids)] if isinstance(value, list) else value for name, value in body.items()
            }
        return getattr(client, method)(path.format(**ids), body)

    return SimpleNamespace(send=send, ids=ids)


def test_the_tables_cover_every_route(world):
    tried = {resolve(path.format(**world.ids)).func for _, _, path, _ in ENDPOINTS}
    assert tried == {route.callback for route in urls.urlpatterns}
    tried = {resolve(ADMIN + path.format(**world.ids)).url_name for _, _, path, _ in PAGES}
    pages = [page for model, page in admin.site._registry.items() if model._meta.app_label == "reasoning_vault"]
    assert all(isinstance(page, RoleAdmin) for page in pages)
    assert tried == {route.name for page in pages for route in page.urls}


@pytest.mark.parametrize(("role", "method", "path", "body"), ENDPOINTS)
def test_an_endpoint_serves_its_role_alone(cast, world, role, method, path, body):
    others = [getattr(cast, name) for name in EVERYONE if name != role]
    before = AuditEvent.objects.count()
    for client in [*map(api, others), *map(browser, others), api(getattr(cast, role), vault=False)]:
        response = world.send(client, method, path, body)
        assert response.status_code == 403
        assert PHRASE not in body_of(response)
    assert len(events("denied")) == AuditEvent.objects.count() - before == 2 * len(others) + 1
    assert world.send(Client(), method, path, body).status_code == 401

    response = world.send(api(getattr(cast, role)), method, path, body)
    assert response.status_code in (200, 201, 204)
    assert (PHRASE in body_of(response)) == path.endswith(("/reveal", "records/export"))
    assert response["Cache-Control"] == "no-store"


@pytest.mark.parametrize(("role", "method", "path", "body"), PAGES)
def test_a_page_serves_its_role_alone(cast, world, role, method, path, body):
    before = AuditEvent.objects.count()
    for name in set(EVERYONE) - {role}:
        response = world.send(browser(getattr(cast, name)), method, ADMIN + path, body)
        if name in ("owner", "stranger"):
            assert response.url.startswith("/admin/login/")
        else:
            assert response.status_code == 403
        assert PHRASE not in body_of(response)
    assert len(events("denied")) == AuditEvent.objects.count() - before == 4

    response = world.send(browser(getattr(cast, role)), method, ADMIN + path, body)
    assert response.status_code == 200 or response.url.startswith(ADMIN)
    assert (PHRASE in body_of(response)) == (role == "reviewer" and "reason" in (body or {}))
    assert "no-store" in response["Cache-Control"]


@pytest.mark.parametrize(
    ("name", "listed"),
    [
        ("reviewer", {"Record"}),
        ("auditor", {"AuditEvent"}),
        ("custodian", {"Policy", "Hold", "Grant", "Erasure"}),
        ("superuser", set()),
    ],
)
def test_the_index_lists_only_the_roles_pages(cast, name, listed):
    apps = browser(getattr(cast, name)).get("/admin/").context["app_list"]
    shown = {model["object_name"] for app in apps if app["app_label"] == "reasoning_vault" for model in app["models"]}
    assert shown == listed
    assert name == "superuser" or len(apps) == 1


def test_a_grant_ends_by_itself_or_by_revocation(cast):
    record = keep(cast.owner)
    run("grant", cast.stranger.username.upper(), "Reviewer", "--days", "1")
    assert reveal(cast.stranger, record).status_code == 200
    with later(days=1):
        assert reveal(cast.stranger, record).status_code == 403
    run("revoke", "stranger", "reviewer")
    assert reveal(cast.stranger, record).status_code == 403
    assert [event.details["user"] for event in events("revoke")] == ["stranger"]


def test_a_grant_can_be_limited_to_a_policy(cast):
    run("policy", "safety", "--keep", "1d")
    run("grant", cast.stranger.username, "reviewer", "--policy", "safety")
    within, beyond = keep(cast.owner, policy="safety"), keep(cast.owner)

    assert [row["id"] for row in api(cast.stranger).get("/api/vault/records").json()["results"]] == [str(within.pk)]
    assert [reveal(cast.stranger, record).status_code for record in (within, beyond)] == [200, 404]
    assert events("denied")[0].record == beyond.pk


@pytest.mark.parametrize(("name", "code"), [("custodian", "self_grant"), ("superuser", "superuser")])
def test_nobody_grants_to_themselves_or_to_a_superuser(cast, name, code):
    body = {"user": getattr(cast, name).username, "role": "reviewer", "days": 1}
    assert api(cast.custodian).post("/api/vault/grants", body).json()["error"]["code"] == code
    assert browser(cast.custodian).post(f"{ADMIN}/grant/add/", body).status_code == 403
    assert not Grant.objects.filter(role="reviewer").exists()
    assert len(events("denied")) == 2


def test_a_role_holder_who_becomes_superuser_loses_the_role(cast):
    cast.reviewer.is_superuser = True
    cast.reviewer.save()
    assert reveal(cast.reviewer, keep(cast.owner)).json()["error"]["code"] == "superuser"


def test_an_operator_can_require_a_second_factor(cast, settings):
    settings.VAULT_REQUIRE_TOTP = True
    client = browser(cast.reviewer)
    assert f"{ADMIN}/record/" in body_of(client.get("/admin/"))
    refusal = client.get(f"{ADMIN}/record/")
    assert (refusal.status_code, "Vault roles need a second factor" in body_of(refusal)) == (403, True)
    assert client.get("/api/vault/records").json()["error"]["code"] == "second_factor_required"

    session = client.session
    session[DEVICE_ID_SESSION_KEY] = TOTPDevice.objects.create(user=cast.reviewer).persistent_id
    session.save()

    assert client.get(f"{ADMIN}/record/").status_code == client.get("/api/vault/records").status_code == 200


def test_a_stranger_cannot_fill_the_log(cast, monkeypatch):
    monkeypatch.setattr("reasoning_vault.roles.LOGGED_DENIALS_PER_HOUR", 3)
    assert {api(cast.stranger).get("/api/vault/audit").status_code for _ in range(5)} == {403}
    assert len(events("denied")) == 3
