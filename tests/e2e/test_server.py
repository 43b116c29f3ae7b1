"""Starting, stopping and crashing, and what holds on every path."""

import json
import re
import signal
import threading

import pytest

from tests.e2e.conftest import make_clients
from tests.harness import Reply, Service, eventually, says, streamed


def test_the_first_start_prints_what_works_once_and_ctrl_c_is_clean(start_service):
    service = start_service()
    welcome = service.log.read_text()
    assert re.findall(r"login: (\w+)", welcome) == ["admin", "reviewer"]
    key, body = re.search(r"Bearer (\w+)'.* -d '(.*)'", welcome).groups()
    assert "scripted" in service.call("POST", "/api/chat", json.loads(body), key).json()["message"]["content"]
    assert service.stop(signal.SIGINT) == 0
    assert all(path.stat().st_mode & 0o077 == 0 for path in [service.home, *service.home.rglob("*")])
    assert not any(key.encode() in path.read_bytes() for path in service.home.glob("db.*"))
    service.start()
    assert service.log.read_text().count("Welcome") == 1
    assert not re.search("Traceback|ERROR|WARNING", service.log.read_text())


def test_a_fault_in_the_models_file_stops_the_start(tmp_path):
    done = Service(tmp_path, {"support": {"base_ur": "x"}}, {"DATABASE_URL": ""}).command("serve", "--port", "0")
    assert done.returncode == 1
    assert re.search("support.*base_ur", done.stderr)


def test_at_shutdown_open_streams_finish_or_are_saved(start_service, upstream):
    service = start_service({"m": upstream.model("m", reasoning="direct")})
    [alice] = make_clients(service, 1)
    upstream.play("m", streamed("Soon", 1.5, " done."), streamed("Never", *[" done", 0.5] * 100))
    short = alice.stream()
    short.until("Soon")
    long = alice.stream()
    long.until("Never")
    service.stop()
    assert [reply.events()[-1][0] for reply in (short, long)] == ["done", "error"]
    service.start()
    saved = [alice.messages(reply.headers["X-Conversation-ID"])[-1] for reply in (short, long)]
    assert [(row["content"][:10], row["finish_reason"]) for row in saved] == [
        ("Soon done.", "stop"),
        ("Never done", "cancelled"),
    ]


def test_a_killed_server_loses_no_finished_turn_and_frees_the_conversation(start_service, upstream):
    service = start_service({"m": upstream.model("m", reasoning="direct")})
    [alice] = make_clients(service, 1)
    gate = threading.Event()
    upstream.play("m", says("Kept."), streamed("<think>marmalade tariff", gate), says("Back."))
    conversation = alice.chat("One", retain_reasoning=True).json()["conversation"]
    alice.stream("Two", conversation=conversation).until("event: thinking")
    service.stop(signal.SIGKILL)
    gate.set()
    assert b"marmalade" not in service.written()
    service.start()
    eventually(lambda: alice.chat(None, conversation=conversation, regenerate=True).status == 200, seconds=30)
    assert [text for _, text in alice.history(conversation)] == ["One", "Kept.", "Two", "Back."]


def test_a_revoked_key_stops_working_within_seconds(alice, service, upstream):
    upstream.play("plain", says("Yes."))
    assert alice.chat().status == 200
    service.shell(f"ApiKey.objects.filter(user__username={alice.username!r}).revoke()")
    assert alice.call("GET", "/api/conversations").status == 401
    eventually(lambda: alice.chat().status == 401, seconds=5)


PATHS = [("POST", "/api/chat"), ("POST", "/v1/chat/completions/"), ("GET", "/api/usage/"), ("GET", "/api/nothing")]


@pytest.mark.parametrize(("method", "path"), PATHS)
def test_the_host_check_and_security_headers(alice, method, path):
    assert alice.call(method, path, {}, Host="elsewhere.example").json()["error"]["code"] == "host_not_allowed"
    headers = alice.call(method, path, {}).headers
    assert (headers["X-Content-Type-Options"], headers["X-Frame-Options"]) == ("nosniff", "DENY")
    assert (headers["Cache-Control"], len(headers["X-Request-ID"])) == ("no-store", 24)
    assert "default-src" in headers["Content-Security-Policy"]


@pytest.mark.parametrize(("method", "path"), [*PATHS[:3], ("GET", "/metrics")])
@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Basic eDp5"}])
def test_no_key_no_service(service, method, path, headers):
    assert service.call(method, path, {}, headers=headers).status == 401


@pytest.mark.parametrize("path", ["/api/chat", "/api/conversations/import"])
def test_a_body_over_the_limit_is_refused_before_it_is_sent(alice, service, path):
    reply = Reply(service.open("POST", path, b"", alice.key, {"Content-Length": str(2**30)}))
    assert (reply.status, reply.json()["error"]["code"]) == (413, "request_too_large")


def test_a_turn_is_one_log_line_and_counts_in_the_metrics(alice, service, upstream, metric):
    upstream.play("plain", says("<think>never closed", usage={"prompt_tokens": 3, "completion_tokens": 4}))
    samples = ['thinkvault_turns_total{ending="stop",model="plain"}', 'thinkvault_unclosed_blocks_total{model="plain"}']
    before = [metric(sample) for sample in samples]
    request_id = alice.chat().headers["X-Request-ID"]
    assert [metric(sample) - 1 for sample in samples] == before
    [line] = [json.loads(line) for line in service.log.read_text().splitlines() if request_id in line]
    assert (line["model"], line["ending"], line["tokens"]["output"]) == ("plain", "stop", 4)


def test_the_schema_covers_every_api(service):
    paths = service.call("GET", "/api/schema").json()["paths"]
    assert {"/api/chat", "/v1/chat/completions", "/api/conversations/{id}/messages", "/api/usage"} <= paths.keys()


@pytest.mark.parametrize("command", [["createkey", "ann"], ["usage"], ["purge"]])
def test_a_command_before_the_first_start_says_what_to_do(tmp_path, command):
    done = Service(tmp_path, None, {"DATABASE_URL": ""}).command(*command)
    assert done.returncode == 1
    assert done.stderr.strip().endswith("Run `thinkvault serve` or `thinkvault migrate` first.")
