import re
from base64 import b64encode
from urllib.parse import urlencode
from uuid import uuid4

import pytest
from django.db import OperationalError, connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from reasoning_vault import access
from reasoning_vault.models import Grant, Hold, Record
from reasoning_vault.roles import Actor
from tests.reasoning_vault.cast import (
    PHRASE,
    Meanwhile,
    api,
    body_of,
    browser,
    converse,
    events,
    hold,
    keep,
    later,
    lines_of,
    reveal,
    run,
)

RECORDS = "/admin/reasoning_vault/record/"
WHY = {"reason": "a complaint"}


def ways_to_read(cast, record):
    by_key, by_session, owner = api(cast.reviewer), browser(cast.reviewer), api(cast.owner)
    by_session.raise_request_exception = False
    return [
        lambda: by_key.post(f"/api/vault/records/{record.pk}/reveal", WHY),
        lambda: by_key.post("/api/vault/records/export", WHY | {"records": [record.pk]}),
        lambda: by_session.post(f"{RECORDS}{record.pk}/change/", WHY),
        lambda: by_session.post(f"{RECORDS}export/", WHY | {"records": record.pk}),
        lambda: owner.get("/api/me/export"),
    ]


def test_a_read_is_logged_with_its_reason_redacted(cast):
    record = keep(cast.owner)
    assert reveal(cast.reviewer, record, "asked by ada@example.org").json()["reasoning"] == PHRASE
    (event,) = events("read")
    assert (event.actor, event.subject, event.record) == ("reviewer", cast.owner.pk, record.pk)
    assert event.reason == "asked by [EMAIL_1]"


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("broken", ["table", "checkpoint file"])
def test_no_text_leaves_unless_the_event_is_written(cast, settings, tmp_path, broken):
    ways = ways_to_read(cast, keep(cast.owner))
    assert all(PHRASE in body_of(way()) for way in ways)

    def full_disk(execute, sql, *args):
        if broken == "table" and sql.startswith('INSERT INTO "reasoning_vault_auditevent"'):
            raise OperationalError
        return execute(sql, *args)

    if broken == "checkpoint file":
        settings.VAULT_AUDIT_CHECKPOINTS = tmp_path / "missing" / "file"
    with connection.execute_wrapper(full_disk):
        for response in (way() for way in ways):
            assert response.status_code >= 500
            assert PHRASE not in body_of(response)
    assert len(events("read")) == 4


def test_a_read_refuses_to_run_where_its_event_could_be_rolled_back(cast):
    record, actor = keep(cast.owner), Actor("reviewer", cast.reviewer, list(Grant.objects.all()))
    with transaction.atomic(), pytest.raises(RuntimeError, match="durable"):
        access.reveal(actor, record.pk, "a complaint")


def test_the_cap_counts_reveals_and_exports_together(cast, settings):
    settings.VAULT_READS_PER_HOUR = 3
    records = [keep(cast.owner) for _ in range(3)]

    def export(count):
        return api(cast.reviewer).post("/api/vault/records/export", WHY | {"records": [r.pk for r in records[:count]]})

    assert reveal(cast.reviewer, records[0]).status_code == 200
    assert "you have 2 left" in export(3).json()["error"]["message"]
    assert [line["reasoning"] for line in lines_of(export(2))] == [PHRASE] * 2
    refusal = reveal(cast.reviewer, records[0])
    assert (refusal.status_code, 3500 < int(refusal["Retry-After"]) <= 3600) == (429, True)
    assert browser(cast.reviewer).post(f"{RECORDS}{records[0].pk}/change/", WHY).status_code == 429
    assert (len(events("read")), len(events("denied"))) == (3, 3)
    with later(hours=1):
        assert reveal(cast.reviewer, records[0]).status_code == 200


@pytest.mark.django_db(transaction=True)
def test_parallel_reads_neither_pass_the_cap_nor_fork_the_chain(cast, settings):
    settings.VAULT_READS_PER_HOUR = 3
    record, reviewer = keep(cast.owner), cast.reviewer
    readers = [Meanwhile(lambda: reveal(reviewer, record).status_code) for _ in range(6)]
    assert sorted(reader.result() for reader in readers) == [200] * 3 + [429] * 3
    assert "intact. Events: 7" in run("verifyaudit")


def test_an_export_is_all_or_nothing_and_survives_a_damaged_record(cast):
    good, damaged = keep(cast.owner), keep(cast.owner)
    Record.objects.filter(pk=damaged.pk).update(ciphertext=b"")
    client = api(cast.reviewer)

    assert client.post("/api/vault/records/export", WHY | {"records": [good.pk, uuid4()]}).status_code == 404
    assert not events("read")
    first, second = lines_of(client.post("/api/vault/records/export", WHY | {"records": [good.pk, damaged.pk]}))
    assert (first["reasoning"], second["error"]) == (PHRASE, "record_damaged")


@pytest.mark.parametrize(("summary", "kind"), [(False, "Raw reasoning"), (True, "A summary by the provider")])
def test_the_page_marks_placeholders_and_leaves_markup_as_text(cast, summary, kind):
    text = '<script>alert("x")</script> for ada@example.org'
    record = keep(cast.owner, reasoning=text, question=text, answer=text, model="<b>demo</b>", summary=summary)

    page = body_of(browser(cast.reviewer).post(f"{RECORDS}{record.pk}/change/", {"reason": '"><i>'}))

    assert page.count("&lt;script&gt;alert(&quot;x&quot;)&lt;/script&gt; for <mark>[EMAIL_1]</mark>") == 3
    assert not re.search("<script>alert|<b>demo|<i>", page)
    assert kind in page
    assert "no proof of why the model answered" in page


def test_a_reviewer_works_through_a_filtered_list(cast):
    oldest, _, newest = keep(cast.owner), keep(cast.stranger), keep(cast.owner)
    client, query = browser(cast.reviewer), urlencode({"_changelist_filters": "user=owner&label=none"})

    following = client.post(f"{RECORDS}{newest.pk}/change/?{query}", WHY).context["next"]
    page = client.post(following, WHY | {"labelled": newest.pk, "label": "flawed", "next": "yes"})
    assert (page.context["record"], page.context["next"], PHRASE in body_of(page)) == (oldest, None, True)
    done = client.post(following, WHY | {"labelled": oldest.pk, "label": "correct"})

    assert done.url == f"{RECORDS}?user=owner&label=none"
    assert [record.label for record in Record.objects.order_by("created_at")] == ["correct", "", "flawed"]
    assert [event.record for event in events("read")] == [newest.pk, oldest.pk]
    assert [event.details["label"] for event in events("label")] == ["flawed", "correct"]


def test_each_filter_gives_the_same_in_the_api_and_the_admin(cast):
    run("policy", "safety", "--keep", "1d")
    plain, between, conversation = keep(cast.stranger), timezone.now().isoformat(), converse(cast.owner)
    odd = keep(cast.owner, conversation, policy="safety", model="big", finish_reason="length")
    hold(conversation=conversation)
    by_key, by_session = api(cast.reviewer), browser(cast.reviewer)
    by_key.post(f"/api/vault/records/{odd.pk}/label", {"label": "unsafe"})
    to_odd = {"since": between, "model": "big", "user": "owner", "policy": "Safety", "finish_reason": "length"}
    to_odd |= {"label": "unsafe", "held": "true", "conversation": conversation.pk, "turn": odd.turn}

    for record, filters in [(odd, to_odd), (plain, {"until": between, "label": "none", "held": "false"})]:
        for query in ({name: value} for name, value in filters.items()):
            rows = by_key.get("/api/vault/records", query).json()["results"]
            assert [(row["id"], row["held"]) for row in rows] == [(str(record.pk), record is odd)], query
            assert list(by_session.get(RECORDS, query).context["cl"].result_list) == [record], query
    assert len(by_key.get("/api/vault/records", to_odd).json()["results"]) == 1
    for contradiction in ({"held": "false"}, {"model": "demo"}, {"user": "nobody"}):
        assert by_key.get("/api/vault/records", to_odd | contradiction).json()["results"] == []
    Hold.objects.all().delete()
    assert len(by_key.get("/api/vault/records", to_odd | {"held": "false"}).json()["results"]) == 1
    assert by_key.get("/api/vault/records", to_odd).json()["results"] == []


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("reviewer", "/api/vault/records"),
        ("reviewer", RECORDS),
        ("auditor", "/api/vault/audit"),
        ("auditor", "/admin/reasoning_vault/auditevent/"),
        ("custodian", "/api/vault/holds"),
        ("custodian", "/admin/reasoning_vault/hold/"),
        ("owner", "/api/me/records"),
    ],
)
def test_a_list_takes_the_same_queries_at_any_length_and_loads_no_ciphertext(cast, name, path):
    client, counts = browser(getattr(cast, name)), []
    for size in (1, 5):
        for _ in range(size):
            conversation = converse(cast.owner)
            keep(cast.owner, conversation)
            hold(conversation=conversation)
            hold(getattr(cast, f"user{uuid4().hex}"))
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path).status_code == 200
        counts.append(len(queries))
        assert not any("ciphertext" in query["sql"] for query in queries)
    assert counts[0] == counts[1]


def test_pages_follow_on_without_gaps(cast):
    records, client = [str(keep(cast.owner).pk) for _ in range(5)], api(cast.reviewer)
    seen, address = [], "/api/vault/records?limit=2"
    while address:
        page = client.get(address).json()
        seen, address = seen + [row["id"] for row in page["results"]], page["next"]
    assert seen == records[::-1]


def test_the_list_cannot_be_asked_about_other_columns(cast):
    assert browser(cast.reviewer).get(RECORDS, {"user__password__startswith": "m"}).status_code == 400


BAD = ["a\0b", "9" * 5000]


@pytest.mark.parametrize("bad", BAD, ids=["nul", "huge"])
def test_bad_input_is_refused(cast, bad):
    record = keep(cast.owner)
    for role in ("auditor", "custodian"):
        run("grant", cast.reviewer.username, role)
    client, session, vault = api(cast.reviewer), browser(cast.reviewer), "/api/vault"
    lists = {"records": ["since", "model", "user", "policy", "label", "turn"], "audit": ["until", "actor", "subject"]}
    for path, names in lists.items():
        for name in names:
            assert client.get(f"{vault}/{path}", {name: bad}).status_code == 400, name
            page = session.get(RECORDS if path == "records" else "/admin/reasoning_vault/auditevent/", {name: bad})
            assert "errorlist" in body_of(page), name
    for path in ("vault/records", "vault/audit", "vault/holds", "vault/policies", "me/records", "policies"):
        cursor = b64encode(urlencode({"p": bad}).encode())
        assert client.get(f"/api/{path}", {"cursor": cursor}).status_code == 400, path

    bodies = {
        f"records/{record.pk}/reveal": [{"reason": bad}, {"reason": " "}, {}, []],
        f"records/{record.pk}/label": [{"label": bad}, {"label": []}],
        "records/export": [WHY | {"records": ids} for ids in ([bad], [], [str(record.pk)] * 1001)],
        "holds": [WHY, WHY | {"user": bad}, WHY | {"conversation": bad}, {"user": "owner", "reason": bad}],
        "grants": [
            {"user": "owner", "role": "auditor"} | extra
            for extra in ({"days": 10**18}, {"policy": bad}, {"polcy": "x"})
        ],
        "erasures": [WHY | {"user": bad}],
    }
    for path, cases in bodies.items():
        assert {client.post(f"{vault}/{path}", body).status_code for body in cases} == {400}, path
    for name, body in [(bad, {"keep_seconds": 1}), ("new", {"keep_seconds": 10**18}), ("debugging", {"purpose": bad})]:
        assert client.put(f"{vault}/policies/{name}", body).status_code == 400
    assert client.options(f"{vault}/policies/debugging").status_code == 405
    assert client.delete(f"{vault}/holds/{'9' * 50}").status_code == 404
    for page in ("record", "hold", "grant"):
        selection = {"action": "export", "_selected_action": bad}
        assert session.post(f"/admin/reasoning_vault/{page}/", selection).status_code == 400
    assert not events("read")
