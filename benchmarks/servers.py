"""Starts the mock model and each gateway in front of it, all on loopback. Each gateway is installed into .peers/."""

import json
import os
import resource
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.harness import THINKVAULT, Service, eventually, free_port, running

from .load import Target

CHECKOUT = Path(__file__).parent.parent
PEERS = CHECKOUT / ".peers"
LITELLM, PORTKEY = "1.108.22", "1.15.2"
PATH = "/v1/chat/completions"

# A budget and a rate limit that are checked on every request and never reached.
MAKE_KEY = """
user = User.objects.create_user("load")
Limit.objects.create(user=user, requests_per_minute=10**6, monthly_tokens=10**12, monthly_cost=10**6)
print(ApiKey.objects.issue(user)[1])
"""
# Portkey would listen on every interface.
LOOPBACK_ONLY = """
const { Server } = require("net");
const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  return listen.call(this, { port, host: "127.0.0.1", backlog: 4096 }, rest.find((it) => typeof it === "function"));
};
"""


@contextmanager
def serving(command: list[str | Path], port: int, **env: str) -> Iterator[int]:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, env=os.environ | env, start_new_session=True, **quiet)

    def is_up() -> bool:
        assert process.poll() is None, f"{command[0]} did not start"
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True
        return False

    try:
        eventually(is_up, 180)
        yield process.pid
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def mock_model() -> Iterator[Target]:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536), most))  # every server inherits it
    port = free_port()
    with serving([sys.executable, "-m", "benchmarks.mock_model", str(port)], port) as pid:
        yield Target(f"http://127.0.0.1:{port}{PATH}", pid)


def base_url(mock: Target) -> str:
    return mock.url.removesuffix("/chat/completions")


@contextmanager
def thinkvault_service(mock: Target, program: list[str] = THINKVAULT) -> Iterator[tuple[Service, Target]]:
    models = {"mock": {"base_url": base_url(mock), "price": {"input": 1, "output": 4}}}
    with tempfile.TemporaryDirectory() as folder, running(Path(folder), models, program=program) as service:
        headers = {"Authorization": f"Bearer {service.shell(MAKE_KEY)}"}
        yield service, Target(service.url + PATH, service.process.pid, headers)


@contextmanager
def thinkvault(mock: Target) -> Iterator[Target]:
    """As `make run` installs it. Beside the tests' packages, REST framework would import several of them."""
    venv = PEERS / "thinkvault"
    subprocess.run(
        ["make", "--silent", f"VENV={venv}", f"PYTHON={sys.executable}", f"{venv}/.run"], cwd=CHECKOUT, check=True
    )
    with thinkvault_service(mock, [f"{venv}/bin/thinkvault"]) as (_, target):
        yield target


@contextmanager
def litellm(mock: Target) -> Iterator[Target]:
    folder, port = PEERS / f"litellm-{LITELLM}", free_port()
    if not (folder / "bin/litellm").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", f"litellm[proxy]=={LITELLM}"], check=True)
    model = {
        "model_name": "mock",
        "litellm_params": {"model": "openai/mock", "api_base": base_url(mock), "api_key": "x"},
    }
    (folder / "config.yaml").write_text(
        json.dumps({"model_list": [model], "general_settings": {"master_key": "sk-load"}})
    )
    offline = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
    env = {"LITELLM_MODE": "PRODUCTION", "LITELLM_LOG": "ERROR"} | {f"LITELLM_LOCAL_{name}": "True" for name in offline}
    options = f"--host 127.0.0.1 --port {port} --num_workers 1 --telemetry False".split()
    with serving([folder / "bin/litellm", "--config", folder / "config.yaml", *options], port, **env) as pid:
        yield Target(f"http://127.0.0.1:{port}{PATH}", pid, {"Authorization": "Bearer sk-load"})


@contextmanager
def portkey(mock: Target) -> Iterator[Target]:
    folder, port = PEERS / f"portkey-{PORTKEY}", free_port()
    server = folder / "node_modules/@portkey-ai/gateway/build/start-server.js"
    if not server.exists():
        folder.mkdir(parents=True, exist_ok=True)
        # With a later @hono/node-server, every stream is a 500.
        package = {"dependencies": {"@portkey-ai/gateway": PORTKEY}, "overrides": {"@hono/node-server": "1.13.8"}}
        (folder / "package.json").write_text(json.dumps(package))
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts"], cwd=folder, check=True)
    (folder / "loopback.cjs").write_text(LOOPBACK_ONLY)
    command = ["node", "--require", folder / "loopback.cjs", server, "--headless", f"--port={port}"]
    headers = {"Authorization": "Bearer x", "x-portkey-provider": "openai", "x-portkey-custom-host": base_url(mock)}
    with serving(command, port, NODE_ENV="production") as pid:
        yield Target(f"http://127.0.0.1:{port}{PATH}", pid, headers)


GATEWAYS = {"thinkvault": thinkvault, "portkey": portkey, "litellm": litellm}
