"""One server for most of the end-to-end tests. Each test has a user of its own."""

import json
from dataclasses import dataclass
from uuid import uuid4

import pytest

from tests.harness import Service, running

PRICE = {"input": 2, "output": 10, "cached_input": 0.5}
METRICS_TOKEN = "scrape-me"
# Makes users in bulk, because a command for each would spend a second on starting Django.
MAKE_USERS = """
import json
users = [User.objects.create_user(name) for name in {names!r}]
keys = [[ApiKey.objects.issue(user, allow_reasoning=allow)[1] for allow in (False, True)] for user in users]
print(json.dumps([[user.username, *pair] for user, pair in zip(users, keys)]))
"""


@dataclass
class Client:
    service: Service
    username: str
    key: str
    reasoning_key: str

    def call(self, method, path, body=None, **headers):
        return self.service.call(method, path, body, self.key, {k.replace("_", "-"): v for k, v in headers.items()})

    def chat(self, message="Hello", **fields):
        return self.call("POST", "/api/chat", {"message": message, **fields})

    def stream(self, message="Hello", **fields):
        return self.service.stream("/api/chat", {"message": message, **fields}, self.key)

    def messages(self, conversation):
        return self.call("GET", f"/api/conversations/{conversation}/messages").json()["results"]

    def history(self, conversation):
        return [(message["role"], message["content"]) for message in self.messages(conversation)]

    def usage(self, group_by="model"):
        return self.call("GET", f"/api/usage?group_by={group_by}").json()["results"]


def make_clients(service, count):
    made = service.shell(MAKE_USERS.format(names=[f"user-{uuid4().hex[:8]}" for _ in range(count)]))
    return [Client(service, *user) for user in json.loads(made)]


@pytest.fixture(scope="session")
def service(tmp_path_factory, upstream):
    direct = {"reasoning": "direct", "retries": 0}
    models = {
        "plain": upstream.model("plain", price=PRICE, **direct),
        "backup": upstream.model("backup", **direct),
        "resilient": upstream.model("resilient", reasoning="direct", retries=1, fallbacks=["backup"]),
        "impatient": upstream.model("impatient", idle_timeout=0.3, **direct),
        "qwq": upstream.model("qwq", model="Qwen/QwQ-32B"),
        "relocated": upstream.model("relocated", provider="deepseek"),
        "claude": upstream.model("claude", provider="anthropic", model="claude-sonnet-4-5"),
        **{f"unknown-{number}": upstream.model(f"unknown-{number}", retries=0) for number in range(9)},
    }
    keys = {"DEEPSEEK_API_KEY": "sk-made-up-deepseek", "ANTHROPIC_API_KEY": "sk-made-up-anthropic"}
    with running(tmp_path_factory.mktemp("shared"), models, METRICS_TOKEN=METRICS_TOKEN, **keys) as shared:
        yield shared


@pytest.fixture(scope="session")
def unused_clients(service):
    return make_clients(service, 200)


@pytest.fixture
def alice(unused_clients):
    return unused_clients.pop()


@pytest.fixture
def stranger(unused_clients):
    return unused_clients.pop()


@pytest.fixture
def metric(service):
    def read(sample):
        lines = service.call("GET", "/metrics", key=METRICS_TOKEN).text.splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(sample))

    return read
