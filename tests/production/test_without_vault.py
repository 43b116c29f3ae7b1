"""THINKVAULT_VAULT=off leaves the app out."""

import json

from tests.harness import says, tool_call, whole

SECRET = "weighing the options"


def test_chat_works_and_nothing_of_the_vault_exists(start_service, upstream):
    service = start_service({"bare": upstream.model("bare")}, THINKVAULT_VAULT="off", METRICS_TOKEN="token")
    key = service.run("createkey", "ann")

    def ask(**body):
        return service.call("POST", "/api/chat", {"model": "bare", **body}, key)

    call = tool_call("hours", {})
    upstream.play(
        "bare", whole("", "tool_calls", reasoning_content=SECRET, tool_calls=[call]), says(f"<think>{SECRET}</think>9.")
    )
    conversation = ask(message="When?", tools=[{"type": "function", "function": {"name": "hours"}}]).json()[
        "conversation"
    ]
    reply = ask(conversation=conversation, tool_results=[{"tool_call_id": call["id"], "content": "9"}]).json()
    assert (reply["message"]["content"], reply["reasoning_retained"]) == ("9.", False)

    assert ask(message="Keep this", retain_reasoning=True).status == 400
    assert service.call("GET", "/api/vault/records", key=key).status == 404
    for path in ("/readyz", "/login", "/api/schema", "/api/policies", "/api/me/records", "/api/me/export"):
        assert service.call("GET", path, key=key).status == 200, path
    assert service.call("GET", "/metrics", key="token").status == 200
    assert service.call("POST", "/api/me/erase", {"confirm": "ann"}, key).status == 200
    assert service.call("GET", "/api/conversations", key=key).json()["results"] == []
    upstream.play("bare", says("Hello."))
    ask(message="Hello")
    assert json.loads(service.run("erase", "Ann"))["deleted"]["messages"] == 2

    tables = service.shell("from django.db import connection; print(connection.introspection.table_names())")
    assert "chat_message" in tables
    assert "vault" not in tables
    assert not (service.home / "keyring").exists()
    assert SECRET.encode() not in service.written()
