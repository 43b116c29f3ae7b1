"""Providers that fail: statuses, retries, fallback, and requests that are sent twice."""

import threading

import pytest

from tests.harness import Script, eventually, json_script, says, streamed

OUTAGE = json_script({"error": {"message": "Down"}}, 503)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("script", "status", "said"),
    [
        (json_script({"error": {"message": "The context is too long."}}, 400), 400, "The context is too long."),
        (json_script({"error": {"message": "Bad key sk-made-up-deepseek"}}, 401), 502, "'plain'"),
        (OUTAGE, 502, "'plain'"),
        (json_script({}, 429, **{"Retry-After": "48"}), 429, "'plain'"),
    ],
)
def test_a_refusal_keeps_its_status_even_for_a_stream(alice, upstream, stream, script, status, said):
    upstream.play("plain", script)
    reply = alice.chat(stream=stream)
    assert (reply.status, reply.headers["Retry-After"]) == (status, "48" if status == 429 else None)
    assert said in reply.json()["error"]["message"]
    assert "sk-made-up" not in reply.text
    assert [(row["failed"], row["input_tokens"]) for row in alice.usage()] == [(1, 0)]


def test_a_message_that_the_provider_refuses_does_not_poison_the_conversation(alice, upstream):
    upstream.play("plain", says("Yes."), json_script({"error": {"message": "Too long."}}, 400))
    conversation = alice.chat().json()["conversation"]
    assert alice.chat("A whole book", conversation=conversation).status == 400
    assert alice.history(conversation) == [("user", "Hello"), ("assistant", "Yes.")]


def test_silence_ends_in_504(alice, upstream):
    upstream.play("impatient", Script([5.0]))
    assert alice.chat(model="impatient").status == 504


def test_a_retry_then_a_fallback_are_each_in_the_ledger(alice, upstream):
    upstream.play("resilient", OUTAGE, streamed("<think>Hm", finish=None))
    upstream.play("backup", says("From the backup."))
    name, done = alice.stream(model="resilient").events()[-1]
    assert (name, done["model"], done["message"]["content"]) == ("done", "backup", "From the backup.")
    assert [(row["model"], row["turns"], row["failed"]) for row in alice.usage()] == [
        ("backup", 1, 0),
        ("resilient", 2, 2),
    ]
    assert alice.messages(done["conversation"])[-1]["model"] == "backup"


@pytest.mark.parametrize("script", [streamed("Shown", finish=None), json_script({"error": {"message": "No."}}, 400)])
def test_nothing_is_tried_again_after_text_was_shown_or_for_a_bad_request(alice, upstream, script):
    upstream.play("resilient", script)
    upstream.play("backup", says("Never."))
    assert '"error"' in alice.stream(model="resilient").text
    assert (len(upstream.requests["resilient"]), len(upstream.requests["backup"])) == (1, 0)


def test_an_idempotency_key_returns_the_first_result(alice, stranger, upstream):
    upstream.play("plain", OUTAGE, says("Once."), says("Twice."))
    request = {"message": "Charge me"}
    failed, first, again = (alice.call("POST", "/api/chat", request, Idempotency_Key="k1") for _ in range(3))
    assert failed.status == 502
    assert first.json() == again.json()
    assert len(upstream.requests["plain"]) == 2
    assert alice.call("POST", "/api/chat", {"message": "Other"}, Idempotency_Key="k1").status == 422
    assert "Twice." in stranger.call("POST", "/api/chat", request, Idempotency_Key="k1").text


def test_a_failed_request_is_tried_again_in_its_own_conversation(alice, service, upstream):
    upstream.play("plain", streamed("Par", finish=None), says("Whole."))
    for _ in range(2):
        service.stream("/api/chat", {"message": "Pay?"}, alice.key, {"Idempotency-Key": "k"}).events()
    [conversation] = alice.call("GET", "/api/conversations").json()["results"]
    assert alice.history(conversation["id"]) == [("user", "Pay?"), ("assistant", "Whole.")]


def test_an_explanation_that_is_being_written_is_not_paid_for_again(alice, service, upstream):
    gate = threading.Event()
    upstream.play("plain", says("Yes."), lambda body: gate.wait(20) and says("Because.")(body))
    path = f"/api/turns/{alice.chat().json()['turn']}/explanation"
    first = service.open("POST", path, None, alice.key)
    eventually(lambda: len(upstream.requests["plain"]) == 2)
    first.close()
    assert alice.call("POST", path).status == 409
    gate.set()
    eventually(lambda: "Because." in alice.call("POST", path).text)
    assert len(upstream.requests["plain"]) == 2


def test_a_stream_is_replayed_without_its_reasoning(alice, service, upstream):
    upstream.play("plain", says("<think>Replayed never.</think>Once."))
    request = {"message": "Hello", "include_reasoning": True}
    first, again = (
        service.stream("/api/chat", request, alice.reasoning_key, {"Idempotency-Key": "k"}).events() for _ in "12"
    )
    assert again == [event for event in first if event[0] not in ("thinking", "reasoning")]
    assert b"Replayed never" not in service.written()


def test_a_client_that_timed_out_gets_its_result_with_the_same_key(alice, service, upstream):
    gate = threading.Event()
    upstream.play("plain", lambda body: gate.wait(20) and says("Worth the wait.")(body))
    request = {"messages": [{"role": "user", "content": "Hello"}]}
    impatient = service.open("POST", "/v1/chat/completions", request, alice.key, {"Idempotency-Key": "k"})
    eventually(lambda: upstream.requests["plain"])
    impatient.close()
    assert alice.call("POST", "/v1/chat/completions", request, Idempotency_Key="k").status == 409
    gate.set()
    eventually(alice.usage)
    assert "Worth the wait." in alice.call("POST", "/v1/chat/completions", request, Idempotency_Key="k").text
    assert len(upstream.requests["plain"]) == 1
