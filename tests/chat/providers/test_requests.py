"""What we send, checked against the types of each provider's own SDK."""

import json
from collections.abc import Iterator
from functools import cache

import botocore.session
import pytest
from anthropic.types import message_create_params
from botocore.validate import validate_parameters
from google.genai import types as google
from ollama._types import ChatRequest
from openai.types.chat import completion_create_params
from openai.types.responses import response_create_params
from pydantic import TypeAdapter

from chat.errors import ChatError
from chat.providers.events import ToolCall
from chat.providers.prompt import ForcedTool, Image, JsonOutput, Message, Prompt, Tool
from chat.providers.protocols import ADAPTERS
from chat.providers.protocols.gemini import UNSIGNED
from chat.providers.request import over
from tests.chat.providers.wire import (
    ANSWER,
    QUESTION,
    SIGNATURE,
    STREAMS,
    THOUGHT,
    WEATHER,
    WHOLE,
    call_delta,
    chat,
    decode,
    model,
    sent,
    whole,
)

PICTURE = Image("data:image/png;base64,aW1hZ2U=")
SCHEMA = {"type": "object", "properties": {"wet": {"type": "boolean"}}}
SDK_TYPES = {
    "openai-chat": completion_create_params.CompletionCreateParamsNonStreaming,
    "openai-responses": response_create_params.ResponseCreateParamsNonStreaming,
    "anthropic": message_create_params.MessageCreateParamsNonStreaming,
}
every_protocol = pytest.mark.parametrize("protocol", STREAMS)


def spelled_out(value):
    """pydantic checks the SDKs' Iterable fields only as they are read."""
    if isinstance(value, dict):
        return {name: spelled_out(item) for name, item in value.items()}
    return [spelled_out(item) for item in value] if isinstance(value, list | Iterator) else value


@cache
def sdk_type(protocol):
    if protocol == "bedrock":
        service = botocore.session.get_session().get_service_model("bedrock-runtime")
        return service.operation_model("Converse").input_shape
    return TypeAdapter(SDK_TYPES[protocol])


def assert_sdk_accepts(protocol, body):
    if protocol == "bedrock":
        validate_parameters(body | {"modelId": "m"}, sdk_type(protocol))
    elif protocol == "gemini":
        for content in body["contents"]:
            google.Content.model_validate(content)
        others = {name: value for name, value in body.items() if name not in ("contents", "generationConfig")}
        google.GenerateContentConfig.model_validate(others | body.get("generationConfig", {}))
    elif protocol == "ollama":
        assert body.keys() <= ChatRequest.model_validate(body).model_fields_set
    else:
        # Anthropic's SDK has dropped sampling, which its older models still take.
        known = {k: v for k, v in body.items() if protocol != "anthropic" or k not in ("temperature", "top_p")}
        assert spelled_out(sdk_type(protocol).validate_python(known)) == known  # unknown fields would be dropped


def first_step(asked, stream=True):
    body = b"".join(STREAMS[asked.protocol]) if stream else WHOLE[asked.protocol]
    return decode(asked, body, stream=stream)


@every_protocol
def test_a_full_request_fits_the_sdk_and_loses_nothing(protocol):
    messages = [
        Message("system", "Be brief."),
        Message("user", ["What is this?", PICTURE]),
        Message("assistant", "", [ToolCall("functions.weather:0", "weather", '{"city": "Bonn"}')]),
        Message("tool", "Sunny", tool_call_id="functions.weather:0"),
        Message("system", "Use Celsius."),
        Message("user", "And here?"),
    ]
    body = sent(
        model(protocol),
        *messages,
        tools=[WEATHER, Tool("clock")],
        tool_choice="auto" if protocol == "ollama" else ForcedTool("weather"),
        json_output=JsonOutput(SCHEMA),
        reasoning_effort="low",
        readable_reasoning=True,
        temperature=0.25,
        top_p=0.75,
        max_tokens=4321,
        stop=[] if protocol == "openai-responses" else ["END"],
    )
    assert_sdk_accepts(protocol, body)
    wanted = [
        "Be brief.",
        "Use Celsius.",
        "aW1hZ2U=",
        "Bonn",
        "Sunny",
        "And here?",
        "clock",
        "wet",
        "0.25",
        "0.75",
        "4321",
    ]
    assert [text for text in wanted if text not in json.dumps(body)] == []
    assert ("END" in json.dumps(body)) == (protocol != "openai-responses")
    assert "functions.weather:0" not in json.dumps(body)


@every_protocol
@pytest.mark.parametrize("stream", [True, False])
def test_reasoning_goes_back_only_when_it_is_carried(protocol, stream):
    asked = model(protocol)
    reply, needed = first_step(asked, stream), THOUGHT if protocol == "ollama" else SIGNATURE
    carried, lost = (sent(asked, QUESTION, *reply.step(carry), tools=[WEATHER]) for carry in (True, False))
    for body, count in ((carried, 1), (lost, 0)):
        text = json.dumps(body, ensure_ascii=False)
        assert (text.count(needed), text.count(ANSWER)) == (count, 1)
    assert_sdk_accepts(protocol, lost)
    if protocol != "openai-chat":  # whose reasoning fields are all extensions
        assert_sdk_accepts(protocol, carried)


@every_protocol
@pytest.mark.parametrize("maker", STREAMS)
def test_a_loop_can_change_provider(protocol, maker):
    body = sent(model(protocol), QUESTION, *first_step(model(maker)).step(maker != protocol), tools=[WEATHER])
    assert_sdk_accepts(protocol, body)
    assert SIGNATURE not in json.dumps(body)


def test_state_is_dropped_when_the_step_has_other_calls():
    step, result = first_step(model("anthropic")).step()
    step.tool_calls[0].id = result.tool_call_id = "another"
    assert SIGNATURE not in json.dumps(sent(model("anthropic"), QUESTION, step, result))


def replayed(asked, *deltas, carry=True):
    step = decode(asked, chat(*deltas)).step(carry)
    return sent(asked, QUESTION, *step, tools=[WEATHER])["messages"][1]


def test_chat_reasoning_goes_back_in_the_field_that_it_came_in():
    for field in ("reasoning", "reasoning_content"):
        message = replayed(model(), {field: "a"}, {field: "b"}, call_delta())
        assert {name: message[name] for name in message.keys() - {"role", "content", "tool_calls"}} == {field: "ab"}


def test_openrouter_details_are_merged_and_sent_alone():
    message = sent(model(), QUESTION, *first_step(model()).step())["messages"][1]
    assert message["reasoning_details"] == [
        {"type": "reasoning.text", "index": 0, "text": THOUGHT, "signature": SIGNATURE}
    ]
    assert "reasoning" not in message


def test_groq_gets_no_reasoning():
    assert "private" not in json.dumps(replayed(model(provider="groq"), {"reasoning": "private"}, call_delta()))


def test_tags_go_back_with_their_content():
    assert replayed(model(), {"content": "<think>a</think>b"}, call_delta())["content"] == "<think>a</think>b"


def test_mistral_gets_thinking_parts_and_short_ids():
    parts = [{"content": [{"type": "thinking", "thinking": [{"type": "text", "text": text}]}]} for text in "ab"]
    mistral = model(provider="mistral")
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "ab"}]}
    assert replayed(mistral, *parts, call_delta())["content"] == [thinking]
    _, step, result = sent(mistral, QUESTION, *decode(model(), chat(call_delta())).step())["messages"]
    assert step["tool_calls"][0]["id"] == result["tool_call_id"]
    assert (len(result["tool_call_id"]), result["tool_call_id"].isalnum()) == (9, True)


def test_the_provider_gets_its_own_call_id_back():
    step = decode(model(), chat(call_delta(id="call_a__thought__c2ln"))).step()
    _, message, result = sent(model(), QUESTION, *step)["messages"]
    assert message["tool_calls"][0]["id"] == result["tool_call_id"] == "call_a__thought__c2ln"


def test_deepseek_gets_a_blank_for_reasoning_that_is_gone():
    deepseek, history = model(provider="deepseek"), [QUESTION, Message("assistant", "No."), QUESTION]
    assert sent(deepseek, *history, tools=[WEATHER])["messages"][1]["reasoning_content"] == " "
    assert "reasoning_content" not in sent(deepseek, *history)["messages"][1]


def test_gemini_gets_its_stand_in_signature_within_the_loop_only():
    step = first_step(model("gemini")).step(carry=False)
    for asked in (model("gemini"), model(provider="google")):
        assert json.dumps(sent(asked, QUESTION, *step, QUESTION, *step)).count(UNSIGNED) == 1
    signed = {"google": {"thought_signature": SIGNATURE}}
    message = replayed(model(provider="google"), call_delta(extra_content=signed))
    assert message["tool_calls"][0]["extra_content"] == signed


def test_gemini_gets_results_in_the_order_of_the_calls_and_apart_from_text():
    calls = Message("assistant", "", [ToolCall("a", "one", "{}"), ToolCall("b", "two", "{}")])
    results = [Message("tool", "2", tool_call_id="b"), Message("tool", "1", tool_call_id="a")]
    parts = sent(model("gemini"), QUESTION, calls, *results, QUESTION)["contents"][2]["parts"]
    assert [part["functionResponse"] for part in parts] == [
        {"name": "one", "response": {"output": "1"}},
        {"name": "two", "response": {"output": "2"}},
    ]


def test_responses_sends_no_item_id_without_its_reasoning():
    asked = model("openai-responses")
    reply = decode(asked, WHOLE["openai-responses"].replace(SIGNATURE.encode(), b""))
    body = sent(asked, QUESTION, *reply.step(), tools=[WEATHER])
    assert [item for item in body["input"] if "id" in item] == []
    assert (body["input"][1]["phase"], body["store"]) == ("commentary", False)


def claude_loop(name, *carries):
    asked = model("anthropic", model=name)
    steps = [message for carry in carries for message in first_step(asked).step(carry)]
    body = sent(asked, QUESTION, *steps, tools=[WEATHER], reasoning_effort="low")
    return body["thinking"]["type"], json.dumps(body).count(SIGNATURE)


def test_claude_never_gets_a_loop_with_a_gap_in_its_thinking():
    assert claude_loop("claude-opus-5", True, False, True) == ("adaptive", 1)
    assert claude_loop("claude-haiku-4-5", True, True) == ("enabled", 2)
    assert claude_loop("claude-haiku-4-5", False, True) == ("disabled", 0)


def test_a_claude_step_without_thinking_is_no_gap():
    asked = model("anthropic", model="claude-haiku-4-5")
    history = [QUESTION, *first_step(asked).step()]
    body = whole({"content": [{"type": "tool_use", "id": "t", "name": "weather"}], "stop_reason": "tool_use"})
    second = decode(asked, body, messages=history)
    assert sent(asked, *history, *second.step(), reasoning_effort="low")["thinking"]["type"] == "enabled"


LOW, SHOWN = {"reasoning_effort": "low"}, {"readable_reasoning": True}


@pytest.mark.parametrize(
    ("asked", "options", "path", "wanted"),
    [
        (model(), LOW, "reasoning_effort", "low"),
        (model(provider="openrouter"), LOW, "reasoning.effort", "low"),
        (model(provider="deepseek"), {"reasoning_effort": "none"}, "thinking.type", "disabled"),
        (model(provider="openai"), {"max_tokens": 9}, "max_completion_tokens", 9),
        (model(), {"temperature": 0}, "temperature", 0),
        (model(), {"stream": True}, "stream_options.include_usage", True),
        (model("openai-responses"), {}, "reasoning", None),
        (model("openai-responses"), SHOWN, "reasoning.summary", "auto"),
        (model("openai-responses", model="gpt-4.1"), SHOWN, "reasoning", None),
        (model("anthropic"), {}, "thinking", None),
        (model("anthropic"), LOW, "thinking.display", "omitted"),
        (model("anthropic"), SHOWN, "thinking.display", "summarized"),
        (model("anthropic", model="claude-opus-4-7"), SHOWN, "thinking", None),
        (model("anthropic", model="claude-opus-4-7"), LOW, "output_config.effort", "low"),
        (model("anthropic", model="claude-sonnet-4-20250514"), LOW, "thinking.budget_tokens", 2048),
        (model("anthropic", model="claude-3-7-sonnet"), LOW | {"max_tokens": 2000}, "thinking.budget_tokens", 1500),
        (model("anthropic", model="claude-3-opus-20240229"), {}, "max_tokens", 4096),
        (model("gemini"), {}, "generationConfig", None),
        (model("gemini"), LOW, "generationConfig.thinkingConfig", {"thinkingLevel": "low"}),
        (model("gemini"), SHOWN, "generationConfig.thinkingConfig", {"includeThoughts": True}),
        (model("gemini", model="gemini-2.5-flash"), LOW, "generationConfig.thinkingConfig.thinkingBudget", 1024),
        (model("ollama"), {"reasoning_effort": "none"}, "think", False),
        (model("ollama", model="gpt-oss:20b"), LOW, "think", "low"),
        (model("bedrock"), LOW, "outputConfig.effort", "low"),
        (model("bedrock", model="qwen.qwen3-32b-v1:0"), LOW, "additionalModelRequestFields.reasoning_config", "low"),
    ],
)
def test_options(asked, options, path, wanted):
    value = sent(asked, **options)
    for name in path.split("."):
        value = value.get(name)
    assert value == wanted


@pytest.mark.parametrize(
    ("protocol", "options", "param"),
    [
        ("openai-responses", {"stop": ["END"]}, "stop"),
        ("anthropic", {"seed": 0}, "seed"),
        ("anthropic", {"n": 2}, "n"),
        ("anthropic", {"json_output": JsonOutput()}, "response_format"),
        ("gemini", {"tools": [WEATHER], "parallel_tool_calls": False}, "parallel_tool_calls"),
        ("ollama", {"tools": [WEATHER], "tool_choice": "required"}, "tool_choice"),
        ("bedrock", {"presence_penalty": 1}, "presence_penalty"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused_by_name(protocol, options, param):
    with pytest.raises(ChatError) as raised:
        sent(model(protocol), **options)
    assert (type(raised.value), raised.value.status, raised.value.param) == (ChatError, 400, param)
    assert param in raised.value.message


@every_protocol
def test_neutral_options_are_accepted(protocol):
    neutral = {"n": 1, "frequency_penalty": 0, "presence_penalty": 0, "parallel_tool_calls": False}
    assert_sdk_accepts(protocol, sent(model(protocol), **neutral))


@pytest.mark.parametrize("protocol", ["ollama", "bedrock"])
def test_a_linked_image_is_refused_where_we_would_have_to_fetch_it(protocol):
    with pytest.raises(ChatError) as raised:
        sent(model(protocol), Message("user", [Image("https://example.com/a.png")]))
    assert raised.value.param == "image_url"


@pytest.mark.parametrize("asked", [model("anthropic"), model("bedrock"), model(provider="llamacpp")])
def test_roles_take_turns_where_they_must(asked):
    greeting, silent = Message("assistant", "Hello."), Message("assistant", " ")
    body = sent(asked, greeting, QUESTION, silent, Message("system", "Be brief."), Message("user", "Well?"))
    assert [m["role"] for m in body["messages"] if m["role"] != "system"] == ["user", "assistant", "user"]
    assert all(text in json.dumps(body["messages"][-1]) for text in ("raining", "Well?"))


def test_bedrock_gets_old_calls_as_text_when_no_tool_is_offered():
    text = json.dumps(sent(model("bedrock"), QUESTION, *first_step(model("bedrock")).step()))
    assert ("toolUse" in text, "weather" in text, "Rain" in text) == (False, True, True)


@pytest.mark.parametrize(
    ("protocol", "base_url", "name", "wanted"),
    [
        ("openai-chat", "http://h/v1?api-version=1", "m", "http://h/v1/chat/completions?api-version=1"),
        ("openai-chat", "http://h/v1/chat/completions", "m", "http://h/v1/chat/completions"),
        ("anthropic", "http://h", "m", "http://h/v1/messages"),
        ("anthropic", "http://h/v1", "m", "http://h/v1/messages"),
        ("ollama", "http://h:1/v1", "m", "http://h:1/api/chat"),
        ("gemini", "http://h", "models/g", "http://h/v1beta/models/g:streamGenerateContent?alt=sse"),
        ("gemini", "http://h/v1", "../x?y#z", "http://h/v1/models/..%2Fx%3Fy%23z:streamGenerateContent?alt=sse"),
        ("bedrock", "http://h", "arn:aws/p", "http://h/model/arn%3Aaws%2Fp/converse-stream"),
    ],
)
def test_urls(protocol, base_url, name, wanted):
    asked = model(protocol, base_url=base_url, model=name)
    assert str(ADAPTERS[protocol].request(asked, Prompt(messages=[QUESTION], stream=True)).url) == wanted


def test_extra_body_lies_under_the_request():
    extra = {"store": True, "options": {"num_ctx": 1}, "thinking": {"type": "enabled", "budget_tokens": 1024}}
    ours = {"store": False, "options": {"seed": 2}, "thinking": {"type": "disabled"}}
    assert over(extra, ours) == ours | {"options": {"num_ctx": 1, "seed": 2}}
