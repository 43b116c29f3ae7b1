import json
from datetime import UTC, datetime

import pytest
from rest_framework.test import APIClient

from chat.models import ApiKey, Conversation, Message

pytestmark = pytest.mark.django_db

CALL = {"id": "c1", "name": "clock", "arguments": '{"city":"Oslo"}'}
OPENAI_LIST = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "Time in <think>Oslo</think>?"}]},
    {
        "role": "assistant",
        "content": None,
        "reasoning_content": "private",
        "tool_calls": [{"id": "c1", "function": CALL}],
    },
    {"role": "tool", "tool_call_id": "c1", "content": "noon"},
    {"role": "assistant", "content": "private</think>\n\nNoon."},
]


def client_of(user):
    client = APIClient()
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {ApiKey.objects.issue(user)[1]}")
    return client


@pytest.fixture
def owner(django_user_model):
    return client_of(django_user_model.objects.create_user("owner"))


def imported(client, document):
    reply = client.post("/api/conversations/import", document)
    assert reply.status_code == 201, reply.json()
    return f"/api/conversations/{reply.json()['id']}"


def test_an_openai_list_is_imported_clean(owner):
    export = owner.get(imported(owner, OPENAI_LIST) + "/export").json()
    assert (export["version"], export["system"], export["title"]) == (1, "Be brief.", "Time in <think>Oslo</think>?")
    assert [(row["role"], row["content"], row["tool_calls"]) for row in export["messages"]] == [
        ("user", "Time in <think>Oslo</think>?", []),
        ("assistant", "", [CALL]),
        ("tool", "noon", []),
        ("assistant", "Noon.", []),
    ]


def test_an_export_comes_back_whole_even_from_notepad(owner):
    export = owner.get(imported(owner, OPENAI_LIST) + "/export").json()
    saved = json.dumps(export, indent=2).replace("\n", "\r\n").encode("utf-8-sig")
    copy = owner.post("/api/conversations/import/", saved, content_type="application/x-www-form-urlencoded").json()
    assert owner.get(f"/api/conversations/{copy['id']}/export").json() == export


@pytest.mark.parametrize(
    "content",
    [
        '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> private\n</details>\nNoon.',
        [{"type": "thinking", "thinking": "private"}, {"type": "text", "text": "Noon."}],
    ],
)
def test_other_tools_reasoning_is_removed(owner, content):
    imported(owner, {"Messages": [{"Role": " AI ", "content": content}]})
    assert list(Message.objects.values_list("role", "content")) == [("assistant", "Noon.")]


@pytest.mark.parametrize(
    "written", ["2027-01-02T03:04:00Z", "2027/1/2 3:04", "2027-01-02 11:04+08:00", 1798859040, 1798859040000]
)
def test_dates(owner, written):
    imported(owner, [{"role": "user", "content": "Hi", "created_at": written}])
    assert Message.objects.get().created_at == datetime(2027, 1, 2, 3, 4, tzinfo=UTC)


@pytest.mark.parametrize("written", ["2027-01-02", "2027-1-2", "2027/1/2", "2027.01.2"])
def test_a_date_without_a_time(owner, written):
    imported(owner, [{"role": "user", "content": "Hi", "created_at": written}])
    assert Message.objects.get().created_at == datetime(2027, 1, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"format": "thinkvault-conversation", "version": 2, "messages": []}, "version 1"),
        ({"chat": []}, "`messages`"),
        ([*OPENAI_LIST, {"role": "narrator", "content": "x"}], "messages[5]"),
        ([{"role": "user", "text": "would be lost"}], "`content`"),
        ([{"role": "user", "content": "x", "created_at": "01/02/2027"}], "year first"),
        ([{"role": "user", "content": [{"type": "image_url", "image_url": "data:,"}]}], "image"),
    ],
)
def test_a_bad_file_is_refused_whole(owner, document, cause):
    assert cause in owner.post("/api/conversations/import", document).json()["error"]["message"]
    assert not Conversation.objects.exists()


@pytest.mark.parametrize(
    ("method", "path"),
    [("get", ""), ("patch", ""), ("delete", ""), ("get", "/messages"), ("delete", "/messages"), ("get", "/export")],
)
def test_only_the_owner_finds_it(owner, admin_user, method, path):
    url = imported(owner, OPENAI_LIST) + path
    assert getattr(client_of(admin_user), method)(url).status_code == 404
    assert getattr(owner, method)(url).status_code in (200, 204)


def test_rename_search_and_clear(owner, admin_user):
    url, _ = imported(owner, OPENAI_LIST), imported(client_of(admin_user), OPENAI_LIST)
    owner.post("/api/conversations", {"title": "100% other"})

    def found(words):
        return [row["title"] for row in owner.get("/api/conversations", {"search": words}).json()["results"]]

    owner.patch(url, {"title": "Clocks"})
    assert (found("clock"), found("NOON"), found("%"), found("private")) == (["Clocks"], ["Clocks"], ["100% other"], [])
    owner.delete(url + "/messages")
    assert (found("clock"), found("noon")) == (["Clocks"], [])


def test_opting_in_and_out(owner):
    url = imported(owner, OPENAI_LIST)
    choices = [owner.patch(url, {"retain_reasoning": choice}).json() for choice in (True, False, "forever")]
    assert [choice.get("retain_reasoning", "refused") for choice in choices] == ["debugging", None, "refused"]


def test_a_misspelt_opt_out_or_a_made_up_cursor_is_refused(owner):
    url = imported(owner, OPENAI_LIST)
    assert "retain_reasonin" in owner.patch(url, {"retain_reasonin": False}).json()["error"]["message"]
    for listing in ("/api/conversations", url + "/messages"):
        assert owner.get(listing, {"cursor": "cD1hYmM="}).status_code == 400


def test_an_answer_about_folded_reasoning_is_kept(owner):
    content = 'It is stored as `<details type="reasoning">` in the message.'
    imported(owner, [{"role": "assistant", "content": content}])
    assert Message.objects.get().content == content


def test_messages_are_paged_in_a_fixed_number_of_queries(owner, django_assert_max_num_queries):
    url, contents = imported(owner, [{"role": "user", "content": str(n)} for n in range(250)]) + "/messages", []
    while url:
        with django_assert_max_num_queries(4):
            page = owner.get(url).json()
        url, contents = page["next"], contents + [row["content"] for row in page["results"]]
    assert contents == [str(n) for n in range(250)]


def test_keys_are_made_and_revoked_by_session_only(owner, admin_client):
    assert owner.post("/api/keys", {}).status_code == 403
    made = admin_client.post("/api/keys", {"name": "laptop", "vault": True}, "application/json").json()
    assert not ApiKey.objects.find(made["key"]).vault
    assert admin_client.delete(f"/api/keys/{ApiKey.objects.get(user__username='owner').pk}").status_code == 404
    assert admin_client.delete(f"/api/keys/{made['id']}").status_code == 204
    assert ApiKey.objects.find(made["key"]) is None
