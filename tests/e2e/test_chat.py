import json

import pytest

from tests.harness import json_script, says, streamed, tool_call, whole

THOUGHT = "<think>Nine is what the table says.</think>\n\n"
USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 400}}
TOOLS = [{"type": "function", "function": {"name": "clock", "parameters": {"type": "object"}}}]


def sent(upstream, model="plain"):
    return [(message["role"], message["content"]) for message in upstream.requests[model][-1]["messages"]]


def test_a_whole_reply(alice, upstream):
    upstream.play(
        "plain", says(THOUGHT, "At nine.", usage=USAGE | {"completion_tokens_details": {"reasoning_tokens": 90}})
    )
    body = alice.chat("When do you open?").json()
    assert body == {
        "conversation": body["conversation"],
        "turn": body["turn"],
        "model": "plain",
        "message": {"role": "assistant", "content": "At nine.", "tool_calls": []},
        "finish_reason": "stop",
        "usage": {
            "input_tokens": 1000,
            "output_tokens": 100,
            "reasoning_tokens": 90,
            "cached_tokens": 400,
            "estimated": False,
            "cost": 0.0024,
        },
        "reasoning_retained": False,
    }
    question, answer = alice.messages(body["conversation"])
    assert (question["content"], question["usage"], answer["content"]) == ("When do you open?", None, "At nine.")
    assert (answer["turn"], answer["usage"], answer["finish_reason"]) == (body["turn"], body["usage"], "stop")


def test_missing_usage_is_estimated_and_an_unknown_price_is_null(alice, upstream):
    upstream.play("backup", says(THOUGHT, "At nine."))
    usage = alice.chat(model="backup").json()["usage"]
    assert (usage["estimated"], usage["cost"]) == (True, None)
    assert usage["output_tokens"] > usage["reasoning_tokens"] > 0


def test_a_conversation_remembers_its_model_and_system_prompt(alice, upstream):
    upstream.play("backup", says(THOUGHT, "At nine."))
    conversation = alice.chat("When?", model="backup", system="Be brief.").json()["conversation"]
    alice.chat("Sure?", conversation=conversation)
    expected = [("system", "Be brief."), ("user", "When?"), ("assistant", "At nine."), ("user", "Sure?")]
    assert sent(upstream, "backup") == expected


def test_the_window_begins_at_a_question(alice, upstream):
    upstream.play("plain", says("Yes."))
    conversation = None
    for number in range(12):
        conversation = alice.chat(f"q{number}", conversation=conversation).json()["conversation"]
    assert [text for role, text in sent(upstream) if role == "user"] == [f"q{number}" for number in range(6, 12)]
    assert sent(upstream)[0] == ("user", "q6")


def test_reasoning_is_shown_only_to_a_key_that_allows_it(alice, service, upstream):
    upstream.play("plain", says(THOUGHT, "At nine."))
    assert alice.chat(include_reasoning=True).status == 403
    assert not upstream.requests["plain"]
    request = {"message": "When?", "include_reasoning": True}
    assert (
        service.call("POST", "/api/chat", request, alice.reasoning_key).json()["reasoning"]
        == "Nine is what the table says."
    )
    events = dict(service.stream("/api/chat", request, alice.reasoning_key).events())
    assert events["reasoning"] == {"text": "Nine is what the table says."}
    assert "reasoning" not in events["done"]


def test_a_users_markers_are_untouched_and_what_is_not_text_is_replaced(alice, upstream):
    upstream.play("plain", says("Yes."))
    conversation = alice.chat("<think>mine</think>\0 \ud83d 🚀 \\ud83d").json()["conversation"]
    assert (
        alice.history(conversation)[0] == sent(upstream)[0] == ("user", "<think>mine</think>\ufffd \ufffd 🚀 \\ud83d")
    )


def start_loop(client, upstream, model="plain"):
    upstream.play(
        model, whole(None, "tool_calls", reasoning_content="Ask the clock.", tool_calls=[tool_call("clock", {})])
    )
    body = client.chat("Time?", tools=TOOLS, model=model).json()
    results = [{"tool_call_id": body["message"]["tool_calls"][0]["id"], "content": "noon"}]
    return {"conversation": body["conversation"], "tool_results": results, "tools": TOOLS}


def test_a_tool_loop_carries_reasoning_only_while_it_lasts(alice, upstream):
    step = start_loop(alice, upstream)
    upstream.play("plain", says("Noon."))
    assert alice.chat(None, **step).json()["message"]["content"] == "Noon."
    assert upstream.requests["plain"][-1]["messages"][1]["reasoning_content"] == "Ask the clock."
    alice.chat("Thanks", conversation=step["conversation"], tools=TOOLS)
    assert [role for role, _ in sent(upstream)] == ["user", "assistant", "tool", "assistant", "user"]
    assert "Ask the clock." not in json.dumps(upstream.requests["plain"][-1])


def test_tool_results_can_be_sent_again_after_a_failure(alice, upstream):
    step = start_loop(alice, upstream)
    upstream.play("plain", json_script({}, 500), says("Noon."))
    assert [alice.chat(None, **step).status for _ in range(3)] == [502, 200, 400]
    assert [role for role, _ in alice.history(step["conversation"])] == ["user", "assistant", "tool", "assistant"]


def test_results_must_match_the_calls(alice, upstream):
    step = start_loop(alice, upstream)
    reply = alice.chat(None, **step | {"tool_results": [{"tool_call_id": "other", "content": ""}]})
    assert reply.status == 400
    assert step["tool_results"][0]["tool_call_id"] in reply.json()["error"]["message"]
    assert len(alice.history(step["conversation"])) == 2


def test_an_unanswered_call_does_not_poison_the_next_turn(alice, upstream):
    step = start_loop(alice, upstream)
    upstream.play("plain", says("Fine."))
    alice.chat("Never mind", conversation=step["conversation"])
    assert "tool_calls" not in json.dumps(upstream.requests["plain"][-1])


def test_another_model_gets_no_carry_over(alice, upstream):
    step = start_loop(alice, upstream, "resilient")
    upstream.play("resilient", json_script({}, 503))
    upstream.play("backup", says("Noon."))
    assert alice.chat(None, **step).json()["model"] == "backup"
    assert "Ask the clock." in json.dumps(upstream.requests["resilient"])
    assert "Ask the clock." not in json.dumps(upstream.requests["backup"])


def test_a_conversation_can_change_provider(alice, upstream):
    step = start_loop(alice, upstream)
    upstream.play("plain", says("Noon."))
    alice.chat(None, **step)
    reply = {"type": "message", "content": [{"type": "text", "text": "Welcome."}], "stop_reason": "end_turn"}
    upstream.play("claude", json_script(reply | {"usage": {"input_tokens": 1000, "output_tokens": 100}}))
    body = alice.chat("Thanks", conversation=step["conversation"], model="claude", tools=TOOLS).json()
    assert (body["message"]["content"], body["usage"]["cost"]) == ("Welcome.", 0.0045)
    blocks = [message["content"][0] for message in upstream.requests["claude"][-1]["messages"][1:3]]
    assert blocks[0]["id"] == blocks[1]["tool_use_id"]


def test_regenerating_replaces_the_answer_only_when_there_is_a_new_one(alice, upstream):
    upstream.play("plain", says("First."), streamed("Half", finish=None), says("Second."))
    conversation = alice.chat("Well?").json()["conversation"]
    assert alice.stream(None, conversation=conversation, regenerate=True).events()[-1][0] == "error"
    assert alice.history(conversation) == [("user", "Well?"), ("assistant", "First.")]
    alice.chat(None, conversation=conversation, regenerate=True)
    assert sent(upstream) == [("user", "Well?")]
    assert alice.history(conversation) == [("user", "Well?"), ("assistant", "Second.")]


def test_a_question_survives_an_outage_and_is_not_doubled_by_a_retry(alice, upstream):
    upstream.play("plain", json_script({}, 500), says("Here."))
    conversation = alice.chat("Anyone?").headers["X-Conversation-ID"]
    assert alice.history(conversation) == [("user", "Anyone?")]
    alice.chat("Anyone?", conversation=conversation)
    assert alice.history(conversation) == [("user", "Anyone?"), ("assistant", "Here.")]


def test_an_explanation_is_written_once_from_the_visible_conversation(alice, stranger, upstream):
    upstream.play("plain", says(THOUGHT, "At nine."), says(THOUGHT, "From the opening hours."))
    body = alice.chat("When?").json()
    path = f"/api/turns/{body['turn']}/explanation"
    assert stranger.call("POST", path).status == 404
    first, second = (alice.call("POST", path).json() for _ in range(2))
    assert first == second
    assert first["explanation"] == "From the opening hours."
    assert "after the fact" in first["notice"]
    assert sent(upstream)[1] == ("user", "user: When?\n\nassistant: At nine.")
    assert alice.usage()[0]["turns"] == 2
    assert alice.messages(body["conversation"])[1]["explanation"] == first["explanation"]
    alice.chat("And?", conversation=body["conversation"])
    assert sent(upstream) == [("user", "When?"), ("assistant", "At nine."), ("user", "And?")]


def test_a_withdrawal_ends_a_keys_opt_in_at_once(alice, service, upstream):
    upstream.play("plain", says(THOUGHT, "At nine."))
    alice.key = service.run("createkey", alice.username, "--retain-reasoning")
    assert alice.chat().json()["reasoning_retained"]
    alice.call("DELETE", "/api/me/records")
    assert not alice.chat().json()["reasoning_retained"]


def test_another_users_conversation_cannot_be_continued(alice, stranger, upstream):
    upstream.play("plain", says("Yes."))
    conversation = alice.chat().json()["conversation"]
    assert stranger.chat(conversation=conversation).status == 404
    assert len(alice.history(conversation)) == 2


DEEP = json.loads('{"a":' * 150 + "1" + "}" * 150)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "JSON"),
        (b'{"message": "\xff"}', 400, "UTF-8"),
        (b'{"tools": [{"function": {"parameters": {"a": ' + b"[" * 100_000, 400, "nests"),
        (b'{"tools": [' + b"[]," * 2_000_000, 400, "brackets"),
        ({}, 400, "message"),
        ({"message": " \n"}, 400, "blank"),
        ({"message": 3}, 400, "message"),
        ({"message": "Hi", "retain_reasonig": False}, 400, "retain_reasonig"),
        ({"message": "Hi", "temperature": 9}, 400, "temperature"),
        ({"message": "Hi", "conversation": "abc"}, 400, "conversation"),
        ({"message": "Hi", "retain_reasoning": "forever"}, 400, "policy"),
        ({"message": "Hi", "model": "gpt-none"}, 404, "gpt-none"),
        ({"message": "Hi", "tools": TOOLS * 513}, 400, "tools"),
        ({"message": "Hi", "tools": [{"function": {"name": "f", "parameters": DEEP}}]}, 400, "nests"),
        ({"regenerate": True}, 400, "conversation"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_names_its_cause_and_changes_nothing(alice, upstream, body, status, cause):
    upstream.play("plain", says("Yes."))
    reply = alice.call("POST", "/api/chat", body)
    error = reply.json()["error"]
    assert (reply.status, error["request_id"]) == (status, reply.headers["X-Request-ID"])
    assert cause in error["message"]
    assert not upstream.requests["plain"]
    assert not alice.call("GET", "/api/conversations").json()["results"]
