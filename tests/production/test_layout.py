"""PostgreSQL, Redis, two web processes, a worker and beat: the whole job, and what survives a restart."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest
import redis
from prometheus_client.parser import text_string_to_metric_families

from tests.harness import eventually, says
from tests.production.servers import METRICS_TOKEN, layout

SECRET = "weighing the options"
THOUGHT = f"<think>{SECRET} for ann@example.com</think>"


@pytest.fixture(scope="module")
def production(upstream, tmp_path_factory):
    models = {name: upstream.model(name, reasoning="direct") for name in ("plain", "counted", "paused")}
    for name in models:
        upstream.play(name, says(THOUGHT, "Nine."))
    with layout(tmp_path_factory.mktemp("layout"), models, VAULT_PURGE_EVERY="1") as running:
        yield running
        assert SECRET.encode() not in running.service.written()


@pytest.fixture(scope="module")
def key(production):
    key = production.service.run("createkey", "ann", "--vault")
    production.service.run("grant", "ann", "reviewer")
    return key


@pytest.fixture
def call(production, key):
    return lambda method, path, body=None: production.service.call(method, path, body, key)


@pytest.fixture
def ask(call):
    return lambda **body: call("POST", "/api/chat", {"model": "plain", "message": "When do you open?", **body})


@contextmanager
def stopped(server, how=signal.SIGINT):
    server.stop(how)
    try:
        yield
    finally:
        server.start()


def metric(production, name, **labels):
    text = production.service.call("GET", "/metrics", key=METRICS_TOKEN).text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


def wait_for_a_new_purge(production):
    now = production.postgres.value("SELECT now()")
    since = "SELECT count(*) FROM reasoning_vault_lastrun WHERE job = 'purge' AND at > %s"
    eventually(lambda: production.postgres.value(since, now), 60)


def test_a_record_is_kept_read_and_purged_and_the_broker_sees_no_text(production, call, ask):
    production.service.run("policy", "brief", "--keep", "1h")
    with redis.Redis.from_url(production.redis.url) as client, client.monitor() as monitor:
        reply = ask(retain_reasoning="brief").json()
        assert reply["message"]["content"] == "Nine."
        (record,) = call("GET", f"/api/vault/records?turn={reply['turn']}").json()["results"]
        revealed = call("POST", f"/api/vault/records/{record['id']}/reveal", {"reason": "A wrong answer"}).json()
        assert revealed["reasoning"] == f"{SECRET} for [EMAIL_1]"

        production.service.run("policy", "brief", "--keep", "1s")
        left = "SELECT count(*) FROM reasoning_vault_record WHERE id = %s"
        eventually(lambda: not production.postgres.value(left, record["id"]), 60)

        client.echo("the end")
        traffic = "\n".join(iter(lambda: monitor.next_command()["command"], "ECHO the end"))
    assert "reasoning_vault.tasks.purge" in traffic
    assert not any(text in traffic for text in (SECRET, "When do you open", "Nine."))
    production.service.run("verifyaudit")


def test_beat_verifies_the_audit_chain_without_waiting_a_day(production):
    runs = "SELECT count(*) FROM reasoning_vault_lastrun WHERE job = 'verifyaudit'"
    assert eventually(lambda: production.postgres.value(runs), 60) == 1


def test_each_web_process_reports_the_turns_of_both(production, ask):
    def listens(process):
        return any(it.status == psutil.CONN_LISTEN for it in process.net_connections())

    _supervisor, *children = production.processes()["web"]
    workers = eventually(lambda: len(found := list(filter(listens, children))) == 2 and found)
    for turns, resting in enumerate(workers, 1):
        resting.suspend()  # so that the other one serves
        try:
            assert ask(model="counted").status == 200
            assert metric(production, "thinkvault_turns_total", model="counted") == turns
        finally:
            resting.resume()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGQUIT], ids=["shut down", "crashed"])
def test_a_turn_that_ends_while_the_database_restarts_is_saved(production, upstream, key, call, ask, how):
    with ThreadPoolExecutor(20) as clients:  # fills the pools with connections that are about to die
        assert all(reply.status == 200 for reply in clients.map(lambda _: call("GET", "/readyz"), range(40)))
    go_on = threading.Event()
    upstream.play("paused", says(THOUGHT, "Nine", go_on, " sharp."))
    reply = production.service.stream("/api/chat", {"model": "paused", "message": "Hi", "retain_reasoning": True}, key)
    reply.until("Nine")

    with stopped(production.postgres, how):
        go_on.set()
        reply.until("sharp")
        assert call("GET", "/healthz").status == 200

    event, done = reply.events()[-1]
    assert (event, done["reasoning_retained"]) == ("done", True)
    messages = call("GET", f"/api/conversations/{done['conversation']}/messages").json()["results"]
    assert [message["content"] for message in messages] == ["Hi", "Nine sharp."]
    assert [ask(conversation=done["conversation"]).status for _ in range(6)] == [200] * 6
    wait_for_a_new_purge(production)


def test_without_the_database_requests_are_refused_and_metrics_go_on(production, call, ask):
    assert ask().status == 200
    with stopped(production.postgres), ThreadPoolExecutor() as clients:
        ready, turn = clients.submit(call, "GET", "/readyz"), clients.submit(ask)
        assert metric(production, "thinkvault_turns_total", model="plain") > 0
        assert (ready.result().status, ready.result().json()["error"]["message"]) == (503, "Failing: database.")
        assert (turn.result().status, turn.result().json()["error"]["code"]) == (503, "storage_unavailable")
    eventually(lambda: ask().status == 200, 60)


def test_a_read_only_database_is_not_ready(production, call):
    def set_read_only(value):
        production.postgres.rows(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        production.postgres.rows("SELECT pg_reload_conf()")

    eventually(lambda: call("GET", "/readyz").status == 200, 60)
    set_read_only("on")
    try:
        eventually(lambda: call("GET", "/readyz").status == 503)
    finally:
        set_read_only("off")
    eventually(lambda: call("GET", "/readyz").status == 200)


def test_chat_goes_on_without_redis_and_the_purge_resumes_with_it(production, call, ask):
    with stopped(production.redis, signal.SIGKILL):
        assert ask(retain_reasoning=True).json()["reasoning_retained"]
        assert call("GET", "/readyz").json() == {
            "status": "degraded",
            "checks": {"database": "ok", "vault": "ok", "broker": "failing", "cache": "failing", "home": "ok"},
        }
        time.sleep(2)  # long enough for beat to miss a run
    wait_for_a_new_purge(production)
    assert call("GET", "/readyz").json()["status"] == "ok"


def test_a_lost_keyring_is_not_ready(production, call):
    keyring = production.service.home / "keyring"
    moved = keyring.rename(keyring.with_name("moved"))
    try:
        assert call("GET", "/readyz").json()["error"]["message"] == "Failing: vault."
    finally:
        moved.rename(keyring)
