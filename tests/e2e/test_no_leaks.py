"""A phrase planted in the reasoning is nowhere in clear text."""

import base64
import re
import signal
import threading

import pytest

from tests.e2e.conftest import make_clients
from tests.harness import eventually, json_script, says, sse, streamed, tool_call

PHRASE = "the walrus owes eleven herrings"
# Real faults inside the process, each with the phrase in its message and its frame, and a tap on the broker.
SABOTAGE = """
from kombu.transport import memory
from project.settings import *

CHAT_REASONING_STORE = "sabotage_store.Store"
put = memory.Channel._put


def tap(self, queue, message, **options):
    with open(HOME / "broker.tap", "a") as file:
        print(message, file=file)
    return put(self, queue, message, **options)


memory.Channel._put = tap
"""
STORE = """
from reasoning_vault.store import Vault


class Store(Vault):
    def redact(self, capture):
        self.reasoning = capture.reasoning
        if capture.question == "fail to redact":
            raise ValueError(capture.reasoning)
        return super().redact(capture)

    def keep(self, redacted):
        kept = super().keep(redacted)
        if redacted.capture.question == "fail to keep":
            raise KeyError(self.reasoning)
        return kept

    def forget(self, *args):
        raise RuntimeError(self.reasoning)
"""


@pytest.mark.parametrize("debug", ["false", "true"])
def test_reasoning_is_nowhere_in_clear_text(start_service, upstream, tmp_path, debug):
    (tmp_path / "sabotage.py").write_text(SABOTAGE)
    (tmp_path / "sabotage_store.py").write_text(STORE)
    environment = {"PYTHONPATH": str(tmp_path), "DJANGO_SETTINGS_MODULE": "sabotage", "THINKVAULT_DEBUG": debug}
    service = start_service(
        {"m": upstream.model("m", retries=0)}, VAULT_PURGE_EVERY="1", METRICS_TOKEN="t", **environment
    )
    [alice] = make_clients(service, 1)
    seen = []

    def ask(script, message="Hello", **fields):
        upstream.play("m", script)
        seen.append(alice.chat(message, **fields))
        return seen[-1]

    thinks = says(f"<think>{PHRASE}</think>Fine.")
    broken = streamed({"reasoning_content": PHRASE}, sse({"error": {"message": PHRASE}}), finish=None)
    for retain in (False, True):
        assert ask(thinks, retain_reasoning=retain).json()["reasoning_retained"] is retain
        ask(thinks, retain_reasoning=retain, stream=True)
        ask(broken, retain_reasoning=retain, stream=True)
        ask(streamed(f"data: {{{PHRASE}\n\n".encode()), retain_reasoning=retain, stream=True)
        ask(json_script({"error": {"message": "Failed.", "failed_generation": PHRASE}}, 400), retain_reasoning=retain)
    for fault in ("fail to redact", "fail to keep"):
        body = ask(thinks, fault, retain_reasoning=True).json()
        assert (body["message"]["content"], body["reasoning_retained"]) == ("Fine.", False)

    step = ask(streamed({"reasoning_content": PHRASE, "tool_calls": [tool_call("f", {})]}), stream=True).events()[-1][1]
    results = [{"tool_call_id": step["message"]["tool_calls"][0]["id"], "content": "done"}]
    ask(thinks, None, conversation=step["conversation"], tool_results=results)
    assert "RuntimeError" in service.log.read_text()

    seen += [
        alice.call("GET", f"/api/conversations/{step['conversation']}/export"),
        service.call("GET", "/metrics", key="t"),
    ]
    assert "thinkvault_capture_failures_total 2.0" in seen[-1].text
    gate = threading.Event()
    upstream.play("m", streamed(f"<think>{PHRASE}", gate))
    alice.stream(retain_reasoning=True).until("event: thinking")
    tap = service.home / "broker.tap"
    eventually(lambda: "reasoning_vault.tasks.purge" in tap.read_text())
    service.stop(signal.SIGKILL)
    gate.set()

    bodies = [base64.b64decode(body) for body in re.findall(r"'body': '(.*?)'", tap.read_text())]
    assert bodies
    everything = b"\n".join([service.written(), *bodies, *(reply.text.encode() for reply in seen)])
    assert b"walrus" not in everything
