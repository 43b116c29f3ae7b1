"""The official package as a client of the running server."""

import json

import openai
import pydantic
import pytest

from tests.harness import Script, json_script, says, sse, streamed, tool_call, whole

HELLO = [{"role": "user", "content": "Hello"}]
TOOLS = [{"type": "function", "function": {"name": "clock", "parameters": {"type": "object"}}}]


def client_for(service, key):
    return openai.OpenAI(base_url=f"{service.url}/v1", api_key=key, max_retries=0)


@pytest.fixture
def client(alice, service):
    with client_for(service, alice.key) as client:
        yield client


def test_a_whole_reply_is_in_the_ledger_and_no_message_is_stored(alice, client, upstream):
    upstream.play("plain", says("<think>Hm.</think>Hi.", usage={"prompt_tokens": 5, "completion_tokens": 7}))
    completion = client.chat.completions.create(model="plain", messages=HELLO)
    openai.types.chat.ChatCompletion.model_validate(completion.to_dict())
    assert (completion.choices[0].message.content, completion.usage.total_tokens) == ("Hi.", 12)
    assert alice.usage()[0]["output_tokens"] == 7
    assert alice.call("GET", "/api/conversations").json()["results"] == []


def test_models(client):
    assert "plain" in [model.id for model in client.models.list()]
    assert client.models.retrieve("backup").id == "backup"


def test_the_stream_helper_and_a_tool_loop(client, stranger, service, upstream):
    calls = [tool_call("clock", {"city": "Oslo"}), tool_call("clock", {"city": "Lima"}, "call_def456uvw", 1)]
    upstream.play(
        "plain", streamed({"reasoning_content": "Ask twice."}, "Checking.", {"tool_calls": calls}), says("Done.")
    )
    options = {"model": "plain", "tools": TOOLS}
    strict = [{"type": "function", "function": TOOLS[0]["function"] | {"strict": True}}]
    with client.chat.completions.stream(
        model="plain", tools=strict, messages=HELLO, stream_options={"include_usage": True}
    ) as stream:
        first = stream.get_final_completion()
    message = first.choices[0].message
    assert (message.role, message.content, first.choices[0].finish_reason) == ("assistant", "Checking.", "tool_calls")
    assert [json.loads(call.function.arguments)["city"] for call in message.tool_calls] == ["Oslo", "Lima"]
    assert first.usage.completion_tokens > 0

    results = [{"role": "tool", "tool_call_id": call.id, "content": "noon"} for call in message.tool_calls]
    client_for(service, stranger.key).chat.completions.create(messages=[*HELLO, message, *results], **options)
    assert "Ask twice." not in json.dumps(upstream.requests["plain"][-1])
    second = client.chat.completions.create(messages=[*HELLO, message, *results], **options)
    assert second.choices[0].message.content == "Done."
    assert upstream.requests["plain"][-1]["messages"][1]["reasoning_content"] == "Ask twice."
    client.chat.completions.create(messages=[*HELLO, message, *results], **options)
    assert "Ask twice." not in json.dumps(upstream.requests["plain"][-1]), "the loop has ended"


def test_structured_output(client, upstream):
    class Tier(pydantic.BaseModel):
        tier: str

    upstream.play("plain", whole('<think>Maybe {"tier": "gold"}</think>{"tier": "silver"}'))
    completion = client.chat.completions.parse(model="plain", messages=HELLO, response_format=Tier)
    assert completion.choices[0].message.parsed == Tier(tier="silver")
    assert upstream.requests["plain"][-1]["response_format"]["json_schema"]["name"] == "Tier"


def test_each_choice_has_its_own_splitter(client, upstream):
    pieces = [(0, "<thi"), (1, "One <"), (0, "nk>hm</think>"), (1, " two"), (0, "Zero")]
    chunks = [{"index": index, "delta": {"content": text}} for index, text in pieces]
    chunks += [{"index": index, "delta": {}, "finish_reason": "stop"} for index in (1, 0)]
    upstream.play("plain", Script([sse({"choices": [chunk]}) for chunk in chunks]))
    with client.chat.completions.stream(model="plain", messages=HELLO, n=2) as stream:
        assert [choice.message.content for choice in stream.get_final_completion().choices] == ["Zero", "One < two"]


def test_a_clients_assistant_messages_are_cleaned(client, upstream):
    upstream.play("plain", says("Yes."))
    polluted = {"role": "assistant", "content": "<think>old</think>Hi.", "reasoning_content": "older"}
    client.chat.completions.create(model="plain", messages=[*HELLO, polluted, *HELLO])
    assert upstream.requests["plain"][-1]["messages"][1] == {"role": "assistant", "content": "Hi."}


def test_reasoning_on_request_and_a_keys_opt_in(alice, service, upstream):
    upstream.play("plain", says("<think>Hm.</think>Hi."))
    client = client_for(service, service.run("createkey", alice.username, "--allow-reasoning", "--retain-reasoning"))
    shown = client.chat.completions.create(model="plain", messages=HELLO, extra_body={"include_reasoning": True})
    assert (shown.choices[0].message.reasoning_content, shown.reasoning_retained) == ("Hm.", True)
    opted_out = client.chat.completions.create(model="plain", messages=HELLO, extra_body={"retain_reasoning": False})
    assert not opted_out.reasoning_retained


@pytest.mark.parametrize(
    ("script", "options", "error"),
    [
        (None, {"logprobs": True}, openai.BadRequestError),
        (None, {"modalities": ["audio"]}, openai.BadRequestError),
        (None, {"extra_headers": {"Authorization": "Bearer wrong"}}, openai.AuthenticationError),
        (None, {"extra_body": {"include_reasoning": True}}, openai.PermissionDeniedError),
        (None, {"model": "nothing"}, openai.NotFoundError),
        (json_script({}, 429), {"stream": True}, openai.RateLimitError),
        (json_script({}, 500), {}, openai.InternalServerError),
    ],
)
def test_error_classes(client, upstream, script, options, error):
    upstream.play("plain", script)
    with pytest.raises(error) as raised:
        client.chat.completions.create(**{"model": "plain", "messages": HELLO} | options)
    assert raised.value.body.keys() == {"code", "message", "request_id", "type", "param"}


def test_a_cut_stream_raises(client, upstream):
    upstream.play("plain", streamed("Half", finish=None))
    with pytest.raises(openai.APIError, match="before the reply was complete"):
        list(client.chat.completions.create(model="plain", messages=HELLO, stream=True))
