from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.e2e.conftest import PRICE, make_clients
from tests.harness import json_script, running, says

HUNDRED_TOKENS = says("Yes.", usage={"prompt_tokens": 50, "completion_tokens": 50})
RULES = """
rate, tokens, money, first, second, lawyer, outsider = (User.objects.get(username=name) for name in {names!r})
Limit.objects.create(key=rate.api_keys.get(allow_reasoning=False), requests_per_minute=5)
Limit.objects.create(user=tokens, monthly_tokens=1000)
Limit.objects.create(user=money, monthly_cost="0.001")
sales, legal = (Group.objects.create(name=name) for name in ("sales", "legal"))
sales.user_set.set([first, second])
Limit.objects.create(group=sales, monthly_tokens=200)
legal.user_set.set([lawyer])
RestrictedModel.objects.create(model="costly").groups.set([legal])
GroupDefault.objects.create(group=legal, model="costly")
"""


@pytest.fixture(scope="module")
def people(tmp_path_factory, upstream):
    """On two workers, which must share every count."""
    models = {
        "cheap": upstream.model("cheap", price=PRICE, retries=0, fallbacks=["costly"]),
        "costly": upstream.model("costly"),
        "unpriced": upstream.model("unpriced"),
    }
    with running(tmp_path_factory.mktemp("limits"), models, ["--workers", "2"]) as service:
        clients = make_clients(service, 7)
        service.shell(RULES.format(names=[client.username for client in clients]))
        yield dict(zip(["rate", "tokens", "money", "first", "second", "lawyer", "outsider"], clients, strict=True))


@pytest.fixture(autouse=True)
def scripts(upstream):
    for name in ("cheap", "costly"):
        upstream.play(name, HUNDRED_TOKENS)


def at_once(client, requests, in_flight):
    with ThreadPoolExecutor(in_flight) as pool:
        return [reply.status for reply in pool.map(lambda _: client.chat(), range(requests))]


def test_requests_a_minute(people):
    client = people["rate"]
    assert sorted(at_once(client, 20, 10)) == [200] * 5 + [429] * 15
    refusal = client.chat()
    assert 0 < int(refusal.headers["Retry-After"]) <= 60
    assert f"5 requests a minute for key {client.key[:15]} is reached. It lifts at 20" in refusal.text
    assert len(client.call("GET", "/api/conversations").json()["results"]) == 5
    assert client.service.call("POST", "/api/chat", {"message": "Hi"}, client.reasoning_key).status == 200


def test_a_budget_holds_to_within_the_turns_in_flight_and_through_an_erasure(people):
    client = people["tokens"]
    assert 10 <= at_once(client, 40, 4).count(200) <= 13
    assert client.call("POST", "/api/me/erase", {"confirm": client.username}).status == 200
    assert client.chat().json()["error"]["code"] == "budget_exceeded"


def test_a_budget_in_money_refuses_a_model_with_no_price(people):
    client = people["money"]
    assert client.chat(model="unpriced").json()["error"]["code"] == "model_not_priced"
    assert [client.chat().status for _ in range(3)] == [200, 200, 429]


def test_a_group_shares_its_budget(people):
    replies = [people[name].chat() for name in ("first", "second", "first")]
    assert [reply.status for reply in replies] == [200, 200, 429]
    assert "200 tokens a month for group sales" in replies[-1].text


def test_a_model_for_one_group(people, upstream):
    lawyer, outsider = people["lawyer"], people["outsider"]
    assert [client.chat().json()["model"] for client in (lawyer, outsider)] == ["costly", "cheap"]
    assert outsider.chat(model="costly").status == 403
    assert outsider.call("GET", "/api/me").json()["models"] == ["cheap", "unpriced"]
    upstream.play("cheap", json_script({}, 503))
    assert [client.chat(model="cheap").status for client in (lawyer, outsider)] == [200, 502]
