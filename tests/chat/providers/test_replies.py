import json
import random

import pytest
from botocore.eventstream import EventStreamBuffer

from chat.providers import decoder, framing
from chat.providers.events import Carry, Finish, Text, Thought, ToolCall, Usage
from chat.reasoning import repair
from tests.chat.providers.wire import (
    ANSWER,
    ARGUMENTS,
    QUESTION,
    STREAMS,
    THOUGHT,
    WHOLE,
    call_delta,
    chat,
    chunk,
    decode,
    frame,
    model,
    sse,
    whole,
)

CHAT = model()
every_protocol = pytest.mark.parametrize("protocol", STREAMS)


@every_protocol
@pytest.mark.parametrize("size", [1, 2, 3, 61, None])
@pytest.mark.parametrize("stream", [True, False])
def test_a_reply_is_the_same_whole_or_streamed_wherever_it_is_cut(protocol, size, stream):
    reply = decode(model(protocol), b"".join(STREAMS[protocol]) if stream else WHOLE[protocol], size, stream=stream)
    assert (reply.thought, reply.text(), reply.calls) == (THOUGHT, ANSWER, [("weather", ARGUMENTS)])
    assert (reply.finish, reply.usage.input_tokens, reply.usage.output_tokens) == ("tool_calls", 30, 20)
    assert [type(event) for event in reply.events[-3:]] == [ToolCall, Carry, Finish]


@every_protocol
@pytest.mark.parametrize("extra", [0, 20])
def test_a_cut_stream_keeps_its_text_and_makes_no_call(protocol, extra):
    start, ending = STREAMS[protocol]
    reply = decode(model(protocol), start + ending[:extra])
    assert (reply.text(), reply.calls, reply.finish) == (ANSWER, [], None)
    assert (reply.error.code, reply.error.retryable) == ("provider_cut_off", True)


@pytest.mark.parametrize(
    ("protocol", "event", "status"),
    [
        ("openai-chat", sse({"error": {"message": THOUGHT, "code": 400}}) + b"data: [DONE]\n\n", 502),
        ("openai-chat", b'error: {"code": 500, "message": "Look up"}\n\n', 502),
        ("openai-chat", b"event: error\ndata: Look up\n\n", 502),
        ("openai-chat", sse({"x_groq": {"error": "over_capacity"}}), 502),
        ("openai-chat", sse({"base_resp": {"status_code": 1013}}), 502),
        ("openai-chat", sse(chunk({}, "insufficient_system_resource")), 502),
        ("openai-responses", sse({"type": "error", "code": "rate_limit_exceeded", "message": THOUGHT}), 429),
        ("openai-responses", sse({"type": "response.failed", "response": {"status": "failed"}}), 502),
        ("anthropic", sse({"type": "error", "error": {"type": "overloaded_error"}}), 502),
        ("gemini", sse({"error": {"code": 429}}), 429),
        ("gemini", b'{\n "error": {\n  "code": 429\n }\n}\n', 429),
        ("gemini", sse({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": THOUGHT}]}), 502),
        ("ollama", whole({"error": f"error parsing tool call: raw='{THOUGHT}'"}) + b"\n", 502),
        ("bedrock", frame("throttlingException", {"message": THOUGHT}, "exception"), 429),
        ("bedrock", frame("messageStop", {"stopReason": "malformed_tool_use"}), 502),
    ],
)
def test_an_error_inside_a_200_follows_the_text_and_quotes_nothing(protocol, event, status):
    reply = decode(model(protocol), STREAMS[protocol][0] + event)
    assert (reply.text(), reply.finish, reply.error.status) == (ANSWER, None, status)
    assert reply.error.code not in ("provider_cut_off", "provider_malformed")
    assert "Look up" not in reply.error.message


@pytest.mark.parametrize(
    ("protocol", "body", "finish"),
    [
        ("openai-chat", {"choices": [{"message": {"content": "Hi"}, "finish_reason": "model_length"}]}, "length"),
        ("openai-chat", {"choices": [{"message": {"content": "Hi"}, "finish_reason": "eos"}]}, "stop"),
        ("openai-chat", {"choices": [{"message": {"content": "Hi"}, "finish_reason": "tool_calls"}]}, "stop"),
        ("openai-chat", {"choices": [{"message": {"content": "Hi", "function_call": {"name": ""}}}]}, "stop"),
        ("openai-chat", {"choices": [{"message": {"content": "Hi"}, "delta": {}, "finish_reason": "stop"}]}, "stop"),
        ("openai-chat", {"choices": [{"message": {"refusal": "Hi"}, "finish_reason": "stop"}]}, "content_filter"),
        ("anthropic", {"content": [{"type": "text", "text": "Hi"}], "stop_reason": "refusal"}, "content_filter"),
        ("openai-responses", {"status": "incomplete", "output": [{"type": "message", "content": "Hi"}]}, "length"),
        ("openai-responses", {"output": [{"type": "message", "content": [{"refusal": "Hi"}]}]}, "content_filter"),
        (
            "gemini",
            [{"candidates": [{"content": {"parts": [{"text": "Hi"}]}, "finishReason": "MAX_TOKENS"}]}],
            "length",
        ),
        ("gemini", {"candidates": [{"content": {"parts": [{"text": "Hi"}]}}]}, "stop"),
        ("bedrock", {"output": {"message": {"content": [{"text": "Hi"}]}}}, "stop"),
        ("ollama", {"message": {"content": "Hi"}, "done": True, "done_reason": "length"}, "length"),
    ],
)
def test_finish_reasons(protocol, body, finish):
    reply = decode(model(protocol), b"\n\n" + whole(body), 1, stream=False)
    assert (reply.text(), reply.calls, reply.finish) == ("Hi", [], finish)


def test_a_cut_anthropic_stream_knows_only_its_input_tokens():
    usage = decode(model("anthropic"), STREAMS["anthropic"][0]).usage
    assert (usage.input_tokens, usage.output_tokens) == (30, None)


def test_a_blocked_gemini_prompt_is_filtered():
    assert decode(model("gemini"), whole({"promptFeedback": {"blockReason": "OTHER"}})).finish == "content_filter"


def test_a_late_verdict_overrules_stop_but_not_the_reverse():
    for reasons in (("stop", "content_filter"), ("content_filter", "stop")):
        assert decode(CHAT, sse(*(chunk({}, reason) for reason in reasons))).finish == "content_filter"


@pytest.mark.parametrize("size", [1, 5, None])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_every_form_of_server_sent_event(size, line_end):
    body = (
        b"\xef\xbb\xbf: keep-alive\n\nevent: ping\ndata: pong\n\ndata:\n\nid: 1\n"
        b'data:{"choices": [{"delta":\ndata: {"content": "data: error [DONE]"}}]}\n\n'
        b'data: {"choices": []}\n\ndata: [DONE]'
    )
    reply = decode(CHAT, body.replace(b"\n", line_end), size)
    assert (reply.text(), reply.finish) == ("data: error [DONE]", "stop")


def test_neighbours_in_one_read_are_joined():
    reply = decode(CHAT, chat({"reasoning": "a"}, {"reasoning": "b"}, {"content": "c"}, {}, {"content": "d"}))
    assert reply.events == [Thought("ab"), Text("cd"), Finish("stop")]


def test_choices_stay_apart():
    chunks = [chunk({"content": text}, index=at % 2) for at, text in enumerate("aAbB")]
    reply = decode(CHAT, sse(*chunks, chunk({}, "length", 1), chunk({}, "stop")), n=2)
    assert (reply.text(), reply.text(choice=1)) == ("ab", "AB")
    assert reply.of(Finish) == [Finish("stop", 0), Finish("length", 1)]
    assert decode(CHAT, sse(chunk({}, "stop", 2)), n=2).error.malformed


@pytest.mark.parametrize(
    "deltas",
    [
        [{"Reasoning_Content": "ab"}],
        [{"thinking": "a"}, {"reasoningContent": "b"}],
        [{"reasoning": "a", "reasoning_content": "a"}, {"reasoning": "b", "reasoning_content": "b"}],
        [{"reasoning_content": " ", "reasoning": "ab"}],
        [{"provider_specific_fields": {"reasoning_content": "ab"}}],
        [{"reasoning_content": "ab"}, {"thinking_blocks": [{"type": "thinking", "thinking": "ab", "signature": "s"}]}],
        [{"reasoning_details": [{"type": "reasoning.summary", "summary": "ab"}, {"type": "x", "data": "blob"}]}],
        [{"content": [{"type": "thinking", "thinking": [{"type": "text", "text": text}]}]} for text in "ab"],
        [{"reasoning": {"text": "ab"}, "content": [{"type": "unheard_of", "text": "private"}]}],
    ],
)
def test_reasoning_counts_once_in_any_form(deltas):
    reply = decode(CHAT, chat(*deltas, {"content": [{"type": "text", "text": "Hi"}]}))
    assert (reply.thought, reply.text()) == ("ab", "Hi")


def test_cumulative_deltas():
    deltas = [{"reasoning": "a"}, {"reasoning": "ab"}, {"content": "ha"}, {"content": "haha"}]
    reply = decode(model(cumulative=True), chat(*deltas))
    assert (reply.thought, reply.text()) == ("ab", "haha")


def test_half_a_surrogate_pair_passes_as_text_but_never_into_what_is_stored():
    halves = [{"reasoning_content": "\ud83d"}, {"content": "\ud83d"}, {"content": "\udc4d"}]
    calls = [call_delta(arguments='{"a": "\ud83d'), call_delta(arguments='\udc4d\ud83d\0"}')]
    reply = decode(CHAT, chat(*halves, *calls))
    assert repair(reply.text()) == "👍"
    assert reply.calls == [("weather", {"a": "👍\ufffd\ufffd"})]
    assert reply.step()[0].carried["state"]["message"] == {"reasoning_content": "\ufffd"}


@pytest.mark.parametrize(
    "deltas",
    [
        [call_delta(0, "a", "one", ""), call_delta(1, "b", "two", '{"x"'), call_delta(1, "", "", ": 1}")],
        [call_delta(0, "a", "one", "null"), call_delta(0, "b", "two", '{"x": 1}')],
        [call_delta(None, "", "one"), call_delta(None, "", "two", '{"x"'), call_delta(None, None, None, ": 1}")],
        [call_delta(0, "a", "one"), call_delta(1, "a", "two", {"x": 1})],
    ],
)
def test_parallel_calls_however_they_are_numbered(deltas):
    reply = decode(CHAT, chat(*deltas))
    assert (reply.calls, reply.finish) == ([("one", {}), ("two", {"x": 1})], "tool_calls")
    assert len({call.id for call in reply.of(ToolCall)}) == 2


@pytest.mark.parametrize(
    "theirs", ["", "call_0", "functions.weather:0", "call_a__thought__c2ln", "c" * 41, "call_Zk81hQp\0"]
)
def test_an_unfit_call_id_is_replaced(theirs):
    first, second = (decode(CHAT, chat(call_delta(id=theirs))).of(ToolCall)[0].id for _ in range(2))
    assert first != second
    assert first.removeprefix("call_").isalnum()


def test_a_fit_call_id_is_kept_unless_the_history_has_it():
    first = decode(CHAT, chat(call_delta()))
    second = decode(CHAT, chat(call_delta()), messages=[QUESTION, *first.step()])
    assert first.of(ToolCall)[0].id == "call_Zk81hQp2Lw" != second.of(ToolCall)[0].id
    assert not first.of(Carry)


def test_usage():
    def usage(**counts):
        return decode(CHAT, sse(chunk({}, "stop"), {"usage": counts})).of(Usage)

    details = {"prompt_cache_hit_tokens": 4, "completion_tokens_details": {"reasoning_tokens": 7}}
    assert usage(prompt_tokens=10, completion_tokens=2, total_tokens=19, **details) == [Usage(10, 9, 7, 4, None, 19)]
    assert usage(prompt_tokens=10.0, completion_tokens=2**70) == [Usage(10, None)]
    assert usage(prompt_tokens=0, completion_tokens=0) == []


@pytest.mark.parametrize("rubbish", [b"data: {oops\n\n", b"data: " + b"[" * 100_000 + b"\n\n", sse({"choices": 3})])
def test_an_unreadable_event_is_an_error_after_the_text_before_it(rubbish):
    reply = decode(CHAT, sse(chunk({"content": "Hi"})) + rubbish + chat({"content": " there"}))
    assert (reply.text(), reply.error.status, reply.error.malformed) == ("Hi", 502, True)


@every_protocol
def test_an_endless_event_is_refused(protocol, monkeypatch):
    monkeypatch.setattr(framing, "MAX_EVENT_BYTES", 1000)
    assert "in one piece" in decode(model(protocol), b'{"a": "' + b"x" * 2000, 100).error.message


def test_an_endless_reply_is_refused(monkeypatch):
    monkeypatch.setattr(decoder, "MAX_REPLY_BYTES", 1000)
    assert "a reply of more than" in decode(CHAT, chat(*[{"content": "x"}] * 100), 100).error.message


def test_the_scripted_bedrock_frames_are_what_botocore_reads():
    frames = EventStreamBuffer()
    frames.add_data(STREAMS["bedrock"][1])
    first = next(frames)
    assert (first.headers[":event-type"], json.loads(first.payload)) == ("messageStop", {"stopReason": "tool_use"})


def test_a_damaged_bedrock_frame_is_refused():
    assert decode(model("bedrock"), b"".join(STREAMS["bedrock"]).replace(b"moment", b"minute")).error.malformed


@every_protocol
def test_a_damaged_reply_either_finishes_or_fails(protocol):
    chance = random.Random(1)
    for _ in range(200):
        body = bytearray(chance.choice([b"".join(STREAMS[protocol]), WHOLE[protocol]]))
        at = chance.randrange(len(body))
        body[at : at + chance.randrange(30)] = chance.choice([b"", b"null", b"\xff", b'"', b"\n\n", b"[]"])
        reply = decode(model(protocol), bytes(body), chance.choice([None, 17]))
        assert (reply.finish is None) != (reply.error is None)
