import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import Script, eventually, says, sse, streamed, tool_call

ENDLESS = ["more ", 0.02] * 1000


@pytest.fixture
def gate():
    """Holds the scripted model at a point of its reply."""
    event = threading.Event()
    yield event
    event.set()


def conversation_of(reply):
    return reply.headers["X-Conversation-ID"]


def test_text_goes_out_as_it_arrives_and_done_follows_the_commit(alice, upstream, gate):
    upstream.play(
        "plain", streamed("<think>Hm.</think>", "Open ", gate, "at nine.", {"tool_calls": [tool_call("f", {})]})
    )
    reply = alice.stream()
    reply.until("Open ")
    gate.set()
    reply.until("event: done")
    assert alice.history(conversation_of(reply))[-1] == ("assistant", "Open at nine.")
    assert [name for name, _ in reply.events()] == ["start", "thinking", "answer", "answer", "tool_call", "done"]


def test_a_silent_stream_has_heartbeats(alice, upstream, gate):
    upstream.play("plain", streamed({"reasoning_content": "Hm."}, gate, "Yes."))
    reply = alice.stream()
    assert "Hm." not in reply.until(": keep-alive")
    gate.set()
    assert reply.events()[-1][0] == "done"


def test_a_disconnect_hangs_up_on_the_provider_and_saves_the_answer_so_far(alice, upstream):
    upstream.play("plain", streamed("So far ", *ENDLESS))
    reply = alice.stream()
    reply.until("So far")
    reply.close()
    eventually(lambda: "plain" in upstream.hung_up)
    [answer] = eventually(lambda: alice.messages(conversation_of(reply))[1:])
    assert answer["content"].startswith("So far ")
    assert (answer["finish_reason"], answer["usage"]["estimated"]) == ("cancelled", True)


def test_a_disconnect_from_a_whole_reply_is_in_the_ledger(alice, service, upstream):
    upstream.play("plain", Script([b" ", 0.02] * 1000, headers={"Content-Type": "application/json"}))
    connection = service.open("POST", "/api/chat", {"message": "Hello"}, alice.key)
    eventually(lambda: upstream.requests["plain"])
    connection.close()
    eventually(lambda: "plain" in upstream.hung_up)
    [usage] = eventually(alice.usage)
    assert usage["input_tokens"] > 0


def test_a_disconnect_while_regenerating_keeps_the_old_answer(alice, upstream):
    upstream.play("plain", says("A good answer."), streamed("Th", *ENDLESS))
    conversation = alice.chat().json()["conversation"]
    reply = alice.stream(None, conversation=conversation, regenerate=True)
    reply.until("Th")
    reply.close()
    eventually(lambda: alice.usage()[0]["turns"] == 2)
    assert alice.history(conversation) == [("user", "Hello"), ("assistant", "A good answer.")]


def test_a_busy_conversation_answers_409(alice, upstream, gate):
    upstream.play("plain", streamed("One", gate), says("Two"))
    first = alice.stream()
    first.until("One")
    assert alice.chat("Me too", conversation=conversation_of(first)).status == 409
    assert alice.call("DELETE", f"/api/conversations/{conversation_of(first)}/messages").status == 409
    gate.set()
    first.until("event: done")
    assert alice.chat("Now", conversation=conversation_of(first)).status == 200
    assert [text for _, text in alice.history(conversation_of(first))] == ["Hello", "One", "Now", "Two"]


def test_a_conversation_deleted_in_mid_turn_stays_deleted(alice, upstream, gate):
    upstream.play("plain", streamed("<think>Hm.</think>One", gate))
    reply = alice.stream(retain_reasoning=True)
    reply.until("One")
    assert alice.call("DELETE", f"/api/conversations/{conversation_of(reply)}").status == 204
    gate.set()
    assert reply.events()[-1][1]["reasoning_retained"] is False
    assert alice.call("GET", "/api/conversations").json()["results"] == []
    assert alice.usage()[0]["turns"] == 1


@pytest.mark.parametrize(
    "ending", [[], [b"data: \xff{]\n\n"], [sse({"error": {"message": "Overloaded"}})]], ids=["cut", "garbage", "error"]
)
def test_a_broken_stream_is_an_error_and_keeps_the_answer_so_far(alice, upstream, ending):
    upstream.play("plain", streamed("So far<think>private", *ending, finish=None))
    reply = alice.stream()
    assert reply.events()[-1][0] == "error"
    assert "private" not in reply.text
    answer = alice.messages(conversation_of(reply))[-1]
    assert (answer["content"], answer["finish_reason"]) == ("So far", "error")


def test_a_provider_that_never_stops_is_cut_off(alice, upstream):
    piece = sse({"choices": [{"delta": {"reasoning_content": "and so on " * 100_000}}]})
    upstream.play("plain", Script([piece] * 10_000))
    assert alice.stream().events()[-1][0] == "error"
    eventually(lambda: "plain" in upstream.hung_up)


def test_a_client_that_does_not_read_holds_nothing_up(alice, service, upstream):
    upstream.play("plain", streamed(*["word " * 20_000] * 80))
    connection = service.open("POST", "/api/chat", {"message": "Hello", "stream": True}, alice.key)
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    eventually(alice.usage)
    [conversation] = alice.call("GET", "/api/conversations").json()["results"]
    assert len(alice.history(conversation["id"])[-1][1]) == 8_000_000
    connection.close()


def test_streams_at_once_never_mix(alice, upstream):
    def echo(body):
        name = body["messages"][-1]["content"]
        return streamed("<thi", 0.01, "nk>hm</think>", *[name, 0.05] * 10)

    def ask(name):
        reply = alice.stream(name)
        answer = "".join(data["text"] for event, data in reply.events() if event == "answer")
        return answer, alice.history(conversation_of(reply))[-1][1]

    upstream.play("plain", echo)
    names = [f"n{number}." for number in range(64)]
    with ThreadPoolExecutor(len(names)) as pool:
        assert list(pool.map(ask, names)) == [(name * 10, name * 10) for name in names]
    assert alice.usage()[0]["turns"] == len(names)
