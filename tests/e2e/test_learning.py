"""Models that send only the closing marker."""

import json
import threading

import pytest

from tests.harness import eventually, says, streamed

LONE_CLOSER = ("They want ", 0.02, "the policy.", 0.02, "</think>\n\n", "Five days.")


def answer_of(reply):
    return "".join(data["text"] for name, data in reply.events() if name == "answer")


def streams_at_once(client, upstream, model, **fields):
    """Whether text reaches the client while the model is still writing."""
    gate = threading.Event()
    upstream.play(model, streamed("Early ", gate, "late.", finish="length"))
    reply = client.stream(model=model, **fields)
    seen = reply.until("event: ") and reply.until("\n\nevent: ")
    gate.set()
    reply.events()
    return "event: answer" in seen


def test_an_unknown_model_is_held_once_and_then_streams(alice, upstream):
    assert not streams_at_once(alice, upstream, "unknown-0")
    assert not streams_at_once(alice, upstream, "unknown-0"), "a cut-off reply teaches nothing"
    upstream.play("unknown-0", says("Five days."))
    assert answer_of(alice.stream(model="unknown-0")) == "Five days."
    assert streams_at_once(alice, upstream, "unknown-0")
    assert not streams_at_once(alice, upstream, "unknown-0", reasoning_effort="high")


def test_a_lone_closer_is_learned_and_not_unlearned(alice, upstream):
    upstream.play(
        "unknown-1", says(*LONE_CLOSER), says("Hello."), says("They want", finish="length"), says(*LONE_CLOSER)
    )
    answers = [answer_of(alice.stream(model="unknown-1")) for _ in range(4)]
    assert answers == ["Five days.", "Hello.", "", "Five days."]


def test_a_late_closer_changes_what_is_stored(alice, upstream, metric):
    upstream.play("unknown-2", says("Hello."), says(*LONE_CLOSER))
    answer_of(alice.stream(model="unknown-2"))
    _, done = alice.stream(model="unknown-2").events()[-1]
    assert done["message"]["content"] == "Five days."
    assert alice.history(done["conversation"])[-1] == ("assistant", "Five days.")
    assert answer_of(alice.stream(model="unknown-2")) == "Five days."
    assert metric('thinkvault_late_closers_total{model="unknown-2"}') == 1


def test_a_model_declared_direct_keeps_what_it_streamed_before_a_stray_closer(alice, upstream):
    upstream.play("plain", says("Five days.", 0.02, "\n</think>"))
    _, done = alice.stream().events()[-1]
    assert alice.history(done["conversation"])[-1] == ("assistant", "Five days.\n")


def test_stopping_a_held_reply_puts_none_of_it_in_the_history(alice, upstream):
    upstream.play("unknown-6", streamed(*["They want ", 0.02] * 1000))
    reply = alice.stream(model="unknown-6")
    reply.until("event: thinking")
    reply.close()
    eventually(alice.usage)
    assert alice.history(reply.headers["X-Conversation-ID"]) == [("user", "Hello")]


def test_forced_json_teaches_nothing_about_other_replies(alice, upstream):
    upstream.play("unknown-3", says("{}"), says(*LONE_CLOSER))
    alice.chat(model="unknown-3", response_format={"type": "json_object"})
    assert answer_of(alice.stream(model="unknown-3")) == "Five days."


def test_a_whole_reply_loses_what_precedes_a_lone_closer_on_any_model(alice, upstream):
    upstream.play("plain", says(*LONE_CLOSER))
    assert alice.chat().json()["message"]["content"] == "Five days."


@pytest.mark.parametrize("stream", [False, True])
def test_stop_sequences_apply_to_the_answer_and_not_to_unmarked_reasoning(alice, upstream, stream):
    upstream.play("qwq", says("Count; 1; 2.", "</think>", "One two", 0.02, ";", 0.02, " three"))
    reply = alice.chat(model="qwq", stop=["</think>", "o; "], stream=stream)
    assert alice.history(reply.headers["X-Conversation-ID"])[-1] == ("assistant", "One tw")
    assert "stop" not in upstream.requests["qwq"][-1]


def test_a_new_switch_is_no_way_round_what_was_learned(alice, upstream):
    upstream.play("unknown-7", says(*LONE_CLOSER), says("They want", finish="length"), says("Hello."))
    alice.chat(model="unknown-7")
    assert alice.chat(model="unknown-7", reasoning_effort="none").json()["message"]["content"] == ""
    alice.chat(model="unknown-7", reasoning_effort="none")
    assert streams_at_once(alice, upstream, "unknown-7", reasoning_effort="none")


def test_one_stray_closer_does_not_hold_a_model_for_ever(alice, upstream):
    upstream.play("unknown-8", says(*LONE_CLOSER), says("Hello."))
    for _ in range(21):
        alice.chat(model="unknown-8")
    assert streams_at_once(alice, upstream, "unknown-8")


def test_a_preset_pointed_at_another_server_streams_until_it_shows_a_lone_closer(alice, upstream):
    assert streams_at_once(alice, upstream, "relocated")
    upstream.play("relocated", says(*LONE_CLOSER))
    alice.chat(model="relocated")
    assert answer_of(alice.stream(model="relocated")) == "Five days."


def test_probe_reports_and_stores_without_printing_reasoning(service, upstream):
    upstream.play("unknown-4", says(*LONE_CLOSER))
    report = service.run("probe", "unknown-4")
    assert "before a lone closing marker" in report
    assert "policy" not in report
    stored = service.shell("import json; print(json.dumps(list(Habit.objects.values_list('model', 'prefilled'))))")
    assert ["unknown-4", True] in json.loads(stored)


def test_probe_fails_for_a_model_that_does_not_work(service, upstream):
    upstream.play("unknown-5", streamed("Half", finish=None))
    done = service.command("probe", "unknown-5")
    assert done.returncode == 1
    assert "unknown-5" in done.stderr
