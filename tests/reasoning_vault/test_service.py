"""The vault inside the real server, with two workers."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import eventually, running, says

PHRASE = "the heron stands in shallow water"


@pytest.fixture(scope="module")
def service(tmp_path_factory, upstream):
    models = {"vaulted": upstream.model("vaulted")}
    with running(tmp_path_factory.mktemp("vault"), models, ["--workers", "2"], VAULT_PURGE_EVERY="1") as service:
        service.reviewer = service.run("createkey", "reviewer", "--vault")
        service.owner = service.run("createkey", "owner")
        yield service


@pytest.fixture(autouse=True)
def model(upstream):
    upstream.play("vaulted", says(f"<think>{PHRASE}</think>", "By the reeds."))


def chat(service, policy=True):
    body = {"model": "vaulted", "message": "Where is the bird?", "retain_reasoning": policy}
    reply = service.call("POST", "/api/chat", body, service.owner).json()
    assert reply["reasoning_retained"]
    return reply["turn"]


def records(service, turn):
    return service.call("GET", f"/api/vault/records?turn={turn}", key=service.reviewer).json()["results"]


def test_keys_rotate_and_die_while_turns_are_kept(service):
    def rotate():
        service.run("rotatekey")
        service.run("rotatekey", "--destroy", "1")

    turns = [chat(service)]
    with ThreadPoolExecutor() as pool:
        rotation = pool.submit(rotate)
        while not rotation.done():
            turns += pool.map(chat, [service] * 3)
        rotation.result()
    turns.append(chat(service))

    kept = service.call("GET", "/api/me/export", key=service.owner).json()["records"]
    assert {record["turn"]: record["reasoning"] for record in kept}.items() >= dict.fromkeys(turns, PHRASE).items()
    assert "intact" in service.run("verifyaudit")
    assert PHRASE.encode() not in service.written()


def test_a_stateless_turn_heeds_a_withdrawal_made_while_it_ran(service, upstream):
    withdrawn = threading.Event()
    upstream.play("vaulted", says(f"<think>{PHRASE}</think>", "By the ", withdrawn, "reeds."))
    body = {"model": "vaulted", "messages": [{"role": "user", "content": "Where?"}], "retain_reasoning": True}
    reply = service.stream("/v1/chat/completions", body, service.owner)
    reply.until("By the")

    assert service.call("DELETE", "/api/me/records", key=service.owner).status == 200
    withdrawn.set()

    assert "reeds." in reply.text
    assert service.call("GET", "/api/me/records", key=service.owner).json()["results"] == []


def test_celery_purges_what_expires(service):
    service.run("policy", "brief", "--keep", "1h")
    turn = chat(service, "brief")
    path = f"/api/vault/records/{records(service, turn)[0]['id']}/reveal"
    assert service.call("POST", path, {"reason": "a test"}, service.reviewer).json()["reasoning"] == PHRASE

    service.run("policy", "brief", "--keep", "1s")

    eventually(lambda: '"purged"' in service.log.read_text())
    assert service.shell(f"print(Record.objects.filter(turn='{turn}').count())") == "0"
