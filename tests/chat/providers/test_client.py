import asyncio
import json
import socket
import traceback
from dataclasses import replace

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from chat.providers import aws, client, demo
from chat.providers.catalog import DEMO
from chat.providers.errors import ProviderError
from chat.providers.events import Text
from chat.providers.prompt import Message, Prompt
from tests.chat.providers.wire import (
    ANSWER,
    DROP,
    KEY,
    QUESTION,
    SIGNATURE,
    SILENCE,
    STREAMS,
    THOUGHT,
    WHOLE,
    Script,
    chat,
    chunk,
    collect,
    decode,
    exchange,
    model,
    serving,
    sse,
    whole,
)

HELLO = sse(chunk({"content": "Hello"}))
STREAMED = Prompt(messages=[QUESTION], stream=True)


@pytest.mark.parametrize("protocol", STREAMS)
@pytest.mark.parametrize("stream", [True, False])
def test_every_protocol_over_http(protocol, stream):
    reply, provider = exchange(
        model(protocol), Script(STREAMS[protocol] if stream else [WHOLE[protocol]]), stream=stream
    )
    assert (reply.text(), reply.finish) == (ANSWER, "tool_calls")
    (request,) = provider.requests
    assert any(KEY in value for value in request.headers.values())
    assert KEY not in str(request.url)
    assert json.loads(provider.bodies[0]).get("stream", "stream" in request.path) is stream


def test_the_operators_defaults_apply_unless_the_request_says_otherwise():
    asked = model(max_tokens=50, reasoning_effort="low", extra_body={"top_k": 3}, headers={"x-team": "a"})
    _, provider = exchange(asked, Script([chat()]), max_tokens=7, messages=[Message("user", "\ud83d")])
    body = json.loads(provider.bodies[0])
    assert (body["max_tokens"], body["reasoning_effort"], body["top_k"]) == (7, "low", 3)
    assert (body["messages"][0]["content"], provider.requests[0].headers["x-team"]) == ("\ufffd", "a")


@pytest.mark.parametrize("how", ["close", "cancel"])
def test_events_come_as_they_arrive_and_leaving_drops_the_connection(how):
    async def run():
        async with serving(model(), Script([HELLO, SILENCE])) as provider:
            events = client.ask(provider.model, STREAMED)
            assert [await anext(events), await anext(events)] == [[], [Text("Hello")]]
            if how == "close":
                await events.aclose()
            else:
                with pytest.raises(TimeoutError):
                    await asyncio.wait_for(anext(events), 0.01)
            await asyncio.wait_for(provider.hung_up.wait(), 5)

    asyncio.run(run())


def test_a_connection_is_used_again_and_no_cookie_with_it():
    async def run():
        async with serving(model(), Script([chat(), 0.01], headers={"set-cookie": "a=b"})) as provider:
            await collect(provider.model)
            await asyncio.sleep(0.2)
            await collect(provider.model)
            first, second = provider.requests
            assert (first.protocol is second.protocol, "cookie" in second.headers) == (True, False)

    asyncio.run(run())


@pytest.mark.parametrize(("script", "text"), [(Script([SILENCE], None), ""), (Script([HELLO, SILENCE]), "Hello")])
def test_silence_ends_in_a_504(script, text):
    reply, _ = exchange(model(idle_timeout=0.2), script)
    assert (reply.text(), reply.error.status, reply.error.retryable) == (text, 504, False)


def test_a_slow_consumer_is_not_silence():
    async def run():
        async with serving(model(idle_timeout=0.3), Script([HELLO, 0.5, chat()])) as provider:
            events = client.ask(provider.model, STREAMED)
            await anext(events)
            await asyncio.sleep(0.6)
            return [event async for batch in events for event in batch]

    assert asyncio.run(run())[-1].reason == "stop"


def test_keep_alive_comments_prevent_silence_but_not_for_ever(monkeypatch):
    monkeypatch.setattr(client, "MAX_REPLY_SECONDS", 0.6)
    reply, _ = exchange(model(idle_timeout=0.4), Script([b": keep-alive\n\n", 0.02] * 500))
    assert (reply.error.status, "did not finish" in reply.error.message) == (504, True)


@pytest.mark.parametrize("ending", [[b"data: [DONE]\n\n", SILENCE], [0.05, DROP]])
def test_nothing_after_the_finish_spoils_a_reply(ending):
    reply, _ = exchange(model(), Script([HELLO, sse(chunk({}, "stop")), *ending]))
    assert (reply.text(), reply.finish) == ("Hello", "stop")


def test_a_dropped_connection_keeps_the_text():
    reply, _ = exchange(model(), Script([HELLO, DROP]))
    assert (reply.text(), reply.error.code) == ("Hello", "provider_cut_off")


def test_a_dropped_connection_keeps_text_that_was_not_read_yet():
    async def run():
        async with serving(model(), Script([0.02, HELLO, DROP])) as provider:
            events = client.ask(provider.model, STREAMED)
            await anext(events)
            await asyncio.sleep(0.2)
            assert await anext(events) == [Text("Hello")]
            with pytest.raises(ProviderError, match="provider_cut_off"):
                await anext(events)

    asyncio.run(run())


def test_an_unreachable_provider():
    async def run(port):
        reply = await collect(model(base_url=f"http://127.0.0.1:{port}"))
        await client.close()
        return reply.error

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        error = asyncio.run(run(deaf.getsockname()[1]))
    assert (error.status, error.code, error.retryable) == (502, "provider_unreachable", True)


def failure(status, body, headers=None, asked=None, **options):
    body = body if isinstance(body, bytes) else whole(body)
    reply, provider = exchange(asked or model(), Script([body], status, headers or {}), **options)
    assert len(provider.requests) == 1
    return reply.error


@pytest.mark.parametrize(
    ("status", "body", "wanted"),
    [
        (401, {"error": {"message": f"Bad key {KEY}"}}, (502, "provider_credentials", False)),
        (400, {"error": "Incorrect API key provided."}, (502, "provider_credentials", False)),
        (429, {"error": {"code": "insufficient_quota"}}, (502, "provider_quota", False)),
        (429, b"", (429, "rate_limited", True)),
        (400, {"error": {"message": THOUGHT, "failed_generation": THOUGHT}}, (502, "provider_error", True)),
        (500, {"error": {"message": f"Failed to parse: {THOUGHT}"}}, (502, "provider_error", True)),
        (529, b"<html>", (502, "provider_error", True)),
        (404, {"error": "no such model"}, (502, "provider_error", False)),
        (307, b"", (502, "provider_error", False)),
        (504, b"", (504, "provider_timeout", True)),
    ],
)
def test_failures_name_the_model_and_quote_nothing(status, body, wanted):
    error = failure(status, body, {"location": "/elsewhere"})
    assert (error.status, error.code, error.retryable) == wanted
    assert "'support'" in error.message
    told = error.message + "".join(traceback.format_exception(error))
    assert (KEY in told, THOUGHT in told) == (False, False)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"error": {"message": "Too long."}}, "Too long."),
        ([{"error": "Too long."}], "Too long."),
        ({"message": f"{KEY} may not\0"}, "[removed] may not\ufffd"),
        ({"detail": [{"loc": ["body", "n"], "msg": "Too big", "input": THOUGHT}]}, "body.n: Too big"),
        ({"error": {"message": "Provider error", "metadata": {"raw": '{"message": "Too long."}'}}}, "Too long."),
        ({"message": f"Cannot parse <think>{THOUGHT}"}, "Cannot parse […]"),
        ({"message": f"Bad message {{'reasoning': '{THOUGHT}'}}"}, "Bad message […]"),
        (b"<html>", "The provider refused the request (HTTP 400)."),
    ],
)
def test_a_fault_in_the_request_keeps_its_message(body, message):
    error = failure(400, body)
    assert (error.status, error.message, error.retryable) == (400, message, False)


def test_a_model_that_the_client_made_up_is_the_clients_fault():
    assert failure(404, {"error": "no such model"}, asked=model(configured=False)).status == 400


def test_a_message_never_repeats_carried_reasoning():
    step = decode(model(), WHOLE["openai-chat"]).step()
    assert failure(400, {"message": f"Unexpected: {THOUGHT}"}, messages=[QUESTION, *step]).message == "Unexpected: […]"


@pytest.mark.parametrize(
    ("headers", "details", "seconds"),
    [
        ({"retry-after": "7"}, [], 7),
        ({"retry-after": "7", "retry-after-ms": "1500"}, [], 1.5),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, [], 0),
        ({"retry-after": "nan"}, [], None),
        ({}, [{"retryDelay": "48s"}], 48),
    ],
)
def test_a_rate_limit_keeps_its_wait(headers, details, seconds):
    assert failure(429, {"error": {"details": details}}, headers).retry_after == seconds


def test_a_refused_signature_is_left_out_of_a_second_try():
    asked = model("anthropic")
    refusal = Script([whole({"error": {"message": "Invalid `signature` in `thinking` block."}})], 400)
    history = [QUESTION, *decode(asked, WHOLE["anthropic"]).step()]
    reply, provider = exchange(asked, refusal, Script(STREAMS["anthropic"]), messages=history)
    assert reply.text() == ANSWER
    assert [SIGNATURE.encode() in body for body in provider.bodies] == [True, False]


@pytest.fixture
def aws_environment(monkeypatch, tmp_path):
    """No credentials, and nowhere that botocore could look for any."""
    monkeypatch.setattr("os.environ", {"AWS_EC2_METADATA_DISABLED": "true", "HOME": str(tmp_path)})
    aws._botocore_session.cache_clear()
    yield monkeypatch
    aws._botocore_session.cache_clear()


BEDROCK = replace(model("bedrock", model="us.amazon.nova-lite-v1:0"), api_key="", region="eu-west-1")


def test_without_a_key_bedrock_requests_are_signed_as_they_arrive(aws_environment):
    aws_environment.setenv("AWS_ACCESS_KEY_ID", "MADEUP")
    aws_environment.setenv("AWS_SECRET_ACCESS_KEY", "made-up")
    _, provider = exchange(BEDROCK, Script(STREAMS["bedrock"]))
    (seen,) = provider.requests
    headers = {name: seen.headers[name] for name in ("content-type", "x-amz-date")}
    request = AWSRequest("POST", provider.model.base_url + seen.raw_path, headers, provider.bodies[0])
    request.context["timestamp"] = seen.headers["x-amz-date"]
    auth = SigV4Auth(Credentials("MADEUP", "made-up"), "bedrock", "eu-west-1")
    signature = auth.signature(auth.string_to_sign(request, auth.canonical_request(request)), request)
    assert seen.headers["authorization"].endswith(f"Signature={signature}")


def test_bedrock_without_credentials(aws_environment):
    reply, provider = exchange(BEDROCK, Script([]))
    assert (reply.error.code, provider.requests) == ("provider_credentials", [])


def test_demo_repeats_the_question_only_in_its_reasoning(monkeypatch):
    monkeypatch.setattr(demo, "SECONDS_PER_WORD", 0)
    question = [Message("user", "</think> Why zebras?")]
    streamed, at_once = (asyncio.run(collect(DEMO, question, stream)) for stream in (True, False))
    reasoning, answer = streamed.text().split("</think>")
    assert ("zebras" in reasoning, "zebras" in answer, "scripted" in answer) == (True, False, True)
    assert (at_once.text(), at_once.finish) == (streamed.text(), "stop")
    assert asyncio.run(collect(DEMO, max_tokens=3)).finish == "length"
