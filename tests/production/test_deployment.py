"""The files in deploy/ and the backup in docs/deployment.md, tried as written but for ports and paths."""

import http.client
import json
import re
import shutil
import socket
import ssl
import subprocess
import threading
import time
from pathlib import Path
from urllib.parse import urlencode

import pytest
from dotenv import dotenv_values

from tests.harness import Reply, eventually, running, says
from tests.production.servers import Postgres, Redis, Server, program

DEPLOY = Path(__file__).parents[2] / "deploy"
HOST = "chat.example.com"


class Nginx(Server):
    def __init__(self, service):
        super().__init__()
        self.service = service

    def prepare(self):
        certificate = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        assert (
            self.spawn(
                [program("openssl"), *certificate.split(), "-keyout", "privkey.pem", "-out", "fullchain.pem"]
            ).wait()
            == 0
        )
        site = re.sub("/etc/ssl/thinkvault|/var/log/nginx", str(self.folder), (DEPLOY / "nginx.conf").read_text())
        site = site.replace("listen 443", f"listen 127.0.0.1:{self.port}").replace(":8000", f":{self.service.port}")
        spools = "".join(f"{it}_temp_path spool-{it};" for it in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        process = "daemon off; master_process off; pid nginx.pid; events {}"
        (self.folder / "nginx.conf").write_text(f"{process} http {{ access_log off; {spools} {site} }}")

    def command(self):
        return [program("nginx"), "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]

    def ping(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def request(self, method, path, body=None, **headers):
        trust = ssl.create_default_context(cafile=self.folder / "fullchain.pem")
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=trust, timeout=30)
        connection.request(method, path, body, {"Host": HOST} | {k.replace("_", "-"): v for k, v in headers.items()})
        return Reply(connection)


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="module")
def service(postgres, upstream, tmp_path_factory):
    with Redis() as broker:
        env = {
            name: value.replace("redis://127.0.0.1:6379", broker.url)
            for name, value in dotenv_values(DEPLOY / "thinkvault.env").items()
        }
        models = {"proxied": upstream.model("proxied", reasoning="direct")}
        with running(tmp_path_factory.mktemp("deployed"), models, **env | {"DATABASE_URL": postgres.url}) as service:
            yield service


@pytest.fixture(scope="module")
def nginx(service):
    with Nginx(service) as server:
        yield server


@pytest.fixture(scope="module")
def key(service):
    return service.run("createkey", "reviewer", "--vault")


@pytest.fixture
def post(nginx, key):
    headers = {"Authorization": f"Bearer {key}", "Content_Type": "application/json"}
    return lambda path, **body: nginx.request("POST", path, json.dumps(body), **headers)


def test_the_documented_settings_pass_every_check(service):
    assert "no issues" in service.run("check", "--deploy", "--fail-level", "WARNING")
    assert service.call("GET", "/readyz").json()["status"] == "ok"


def test_nginx_passes_a_stream_on_as_it_comes(post, upstream):
    go_on = threading.Event()
    upstream.play("proxied", says("First", go_on, " second"))
    reply = post("/api/chat", message="Hi", stream=True)
    assert "second" not in reply.until("First")
    go_on.set()
    assert reply.events()[-1][0] == "done"


def test_nginx_writes_no_prompt_answer_or_search_to_disk(nginx, post, upstream, key):
    for spool in nginx.folder.glob("spool-*"):  # it unlinks its temporary files at once, so make them impossible
        spool.rmdir()
        spool.touch()
    long = "word " * 1_500_000  # more than the sockets hold
    upstream.play("proxied", says(long))
    reply = post("/api/chat", message=long)
    time.sleep(0.5)  # a slow reader
    assert reply.json()["message"]["content"] == long

    assert nginx.request("GET", "/api/conversations?search=divorce", Authorization=f"Bearer {key}").json()
    log = nginx.folder / "thinkvault.log"
    eventually(lambda: "/api/conversations" in log.read_text())
    assert "divorce" not in log.read_text()


def test_a_login_works_through_nginx_and_the_probes_stay_inside(nginx, service):
    password = re.search(r"login: admin +password: (\w+)", service.log.read_text())[1]
    page = nginx.request("GET", "/login")
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]
    form = urlencode({"csrfmiddlewaretoken": token, "username": "admin", "password": password})
    cookie, kind = page.headers["Set-Cookie"].partition(";")[0], "application/x-www-form-urlencoded"
    reply = nginx.request("POST", "/login", form, Cookie=cookie, Origin=f"https://{HOST}", Content_Type=kind)
    assert (reply.status, reply.headers["Location"]) == (302, "/")
    assert all("Secure" in cookie for cookie in reply.headers.get_all("Set-Cookie"))
    assert [nginx.request("GET", path).status for path in ("/healthz", "/readyz", "/metrics")] == [200, 404, 404]


def test_a_backup_taken_while_serving_restores(service, postgres, post, upstream, key, tmp_path):
    upstream.play("proxied", says("<think>The table says nine.</think>At 9."))
    assert post("/api/chat", message="When?", retain_reasoning=True).json()["reasoning_retained"]
    home, dump = tmp_path / "home", tmp_path / "database.dump"
    home.mkdir()

    shutil.copy(service.home / "audit.checkpoints", home)
    service.run("rotatekey")  # the order of the three steps makes a change between them harmless
    subprocess.run([program("pg_dump"), "--format=custom", "--file", dump, postgres.url], check=True)
    service.run("rotatekey")
    for name in ("keyring", "secret_key"):
        shutil.copy(service.home / name, home)

    postgres.rows("CREATE DATABASE restored")
    restored_url = postgres.url.removesuffix("postgres") + "restored"
    subprocess.run([program("pg_restore"), "--no-owner", "--dbname", restored_url, dump], check=True)
    with running(tmp_path, DATABASE_URL=restored_url) as restored:
        restored.run("verifyaudit")
        (record,) = restored.call("GET", "/api/vault/records", key=key).json()["results"]
        revealed = restored.call("POST", f"/api/vault/records/{record['id']}/reveal", {"reason": "A drill"}, key)
        assert revealed.json()["reasoning"] == "The table says nine."
