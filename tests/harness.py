"""The real server as a subprocess, and a scripted model for it to talk to, both on loopback."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit
from uuid import uuid4

import psycopg

THINKVAULT = [sys.executable, "-c", "from project.cli import main; main()"]


def eventually(condition, seconds=20):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


# The model


@dataclass
class Script:
    """One response. A piece is bytes to send, seconds to wait, or a threading.Event to wait for."""

    pieces: list
    status: int = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "text/event-stream"})


def sse(body):
    return f"data: {json.dumps(body)}\n\n".encode()


def streamed(*parts, finish="stop", usage=None):
    """Of content (text), deltas (dicts) and waits. With no finish it is cut off."""

    def piece(part):
        delta = {"content": part} if isinstance(part, str) else part
        return sse({"choices": [{"index": 0, "delta": delta}]}) if isinstance(delta, dict) else part

    ending = sse({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": usage})
    return Script([*map(piece, parts), *([ending + b"data: [DONE]\n\n"] if finish else [])])


def whole(content, finish="stop", usage=None, **fields):
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **fields}, "finish_reason": finish}
    return json_script({"choices": [choice], "usage": usage})


def json_script(body, status=200, **headers):
    return Script([json.dumps(body).encode()], status, {"Content-Type": "application/json", **headers})


def says(*parts, finish="stop", usage=None):
    """The same content, whole or streamed as the request asks."""
    text = "".join(part for part in parts if isinstance(part, str))
    return lambda body: (
        streamed(*parts, finish=finish, usage=usage) if body.get("stream") else whole(text, finish, usage)
    )


def tool_call(name, arguments, id="call_abc123xyz", index=0):
    return {
        "index": index,
        "id": id,
        "type": "function",
        "function": {"name": name, "arguments": json.dumps(arguments)},
    }


class Upstream(ThreadingHTTPServer):
    """Plays scripts to POSTs under /NAME/, and records what it was sent."""

    request_queue_size = 2048

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Player)
        self.scripts = {}
        self.requests = defaultdict(list)
        self.hung_up = set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def model(self, name, **settings):
        """Its table in models.toml."""
        return {"base_url": f"http://127.0.0.1:{self.server_port}/{name}", "model": "scripted", **settings}

    def play(self, name, *scripts):
        """In turn, and the last one from then on. A script may be a function of the request's body."""
        self.scripts[name] = list(scripts)
        self.requests[name].clear()
        self.hung_up.discard(name)


class _Player(BaseHTTPRequestHandler):
    def do_POST(self):
        name = self.path.split("/")[1]
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests[name].append(body)
        scripts = self.server.scripts[name]
        script = scripts.pop(0) if len(scripts) > 1 else scripts[0]
        script = script(body) if callable(script) else script
        try:
            self.send_response(script.status)
            for header, value in script.headers.items():
                self.send_header(header, value)
            self.end_headers()
            for piece in script.pieces:
                if isinstance(piece, bytes):
                    self.wfile.write(piece)
                elif isinstance(piece, threading.Event):
                    piece.wait(60)
                else:
                    time.sleep(piece)
        except OSError:
            self.server.hung_up.add(name)

    def log_message(self, *args):
        pass


# The service


class Reply:
    """Read it whole through `text`, `json()` or `events()`, or a bit at a time with `until()`."""

    def __init__(self, connection):
        self._connection = connection
        self._response = connection.getresponse()
        self.status, self.headers = self._response.status, self._response.headers
        self._read = b""

    def until(self, text):
        while text.encode() not in self._read:
            line = self._response.readline()
            assert line, f"the stream ended without {text!r}"
            self._read += line
        return self._read.decode()

    @property
    def text(self):
        self._read += self._response.read()
        self.close()
        return self._read.decode()

    def json(self):
        return json.loads(self.text)

    def events(self):
        frames = [dict(line.partition(": ")[::2] for line in frame.split("\n")) for frame in self.text.split("\n\n")]
        return [(it.get("event"), json.loads(it["data"])) for it in frames if it.get("data", "[DONE]") != "[DONE]"]

    def close(self):
        self._response.close()
        self._connection.close()


class Service:
    def __init__(self, folder, models, env, program=THINKVAULT):
        self.folder, self.program, self.port = folder, program, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.home, self.log = folder / "home", folder / "server.log"
        self.env = os.environ | {"THINKVAULT_HOME": str(self.home), "DJANGO_SETTINGS_MODULE": "project.settings"} | env
        if models:
            tables = [f"[models.{json.dumps(name)}]\n" + "\n".join(_toml(table)) for name, table in models.items()]
            (folder / "models.toml").write_text("\n\n".join(tables), encoding="utf-8")
            self.env["THINKVAULT_MODELS"] = str(folder / "models.toml")

    def spawn(self, command):
        with self.log.open("ab") as log:
            return subprocess.Popen(
                command, env=self.env, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )

    def start(self, *options):
        self.process = self.spawn([*self.program, "serve", "--port", str(self.port), *options])

        def is_up():
            assert self.process.poll() is None, self.log.read_text()
            with suppress(OSError):
                return self.call("GET", "/healthz").status == 200

        eventually(is_up, 120)

    def stop(self, how=signal.SIGTERM):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, how)
        return self.process.wait(60)

    def command(self, *arguments, **options):
        command = [*self.program, *arguments]
        return subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True, **options)

    def run(self, *arguments, **options):
        """What a command that must succeed prints."""
        done = self.command(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def shell(self, code):
        """Run Python in the service's Django, with its models imported."""
        return self.run("shell", "--verbosity", "0", "--command", code)

    def open(self, method, path, body=None, key=None, headers=None):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers = (
            {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {}) | (headers or {})
        )
        connection.request(method, path, body if body is None or isinstance(body, bytes) else json.dumps(body), headers)
        return connection

    def stream(self, path, body, key, headers=None):
        """A reply that is still arriving."""
        return Reply(self.open("POST", path, {**body, "stream": True}, key, headers))

    def call(self, method, path, body=None, key=None, headers=None):
        reply = Reply(self.open(method, path, body, key, headers))
        assert reply.text is not None
        return reply

    def written(self):
        """Every byte that the service has left in its home and its log."""
        found = []
        for path in self.folder.rglob("*"):
            with suppress(FileNotFoundError, IsADirectoryError):
                found.append(path.read_bytes())
        return b"\n".join(found)


def _toml(table):
    for name, value in table.items():
        yield f"{name} = " + (f"{{{', '.join(_toml(value))}}}" if isinstance(value, dict) else json.dumps(value))


@contextmanager
def own_database():
    """Its DATABASE_URL: a new database on the PostgreSQL under test, or blank for SQLite in the home folder."""
    if not (server := os.environ.get("TEST_DATABASE_URL")):
        yield ""
        return
    name = f"e2e_{uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server)._replace(path=f"/{name}").geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def running(folder, models=None, options=(), program=THINKVAULT, **env):
    """`models` maps names to their tables. Without any, the service has the demo model."""
    with own_database() as url:
        service = Service(folder, models, {"DATABASE_URL": url} | env, program)
        try:
            service.start(*options)
            yield service
        finally:
            service.stop()
