from decimal import Decimal

import pytest

from chat.providers.events import Usage
from chat.providers.model import Model, Price
from chat.usage.counting import Spent, count, estimate
from chat.usage.prices import cost_of


def test_chinese_is_not_four_characters_a_token():
    assert (estimate("word " * 80), estimate("字" * 400)) == (100, 300)


# The prompt looks like 20 tokens, the answer like 10 and the reasoning like 30.
@pytest.mark.parametrize(
    ("usage", "finished", "spent"),
    [
        (Usage(100, 50, 45, 60), True, Spent(100, 50, 45, 60)),
        (Usage(100, 80), True, Spent(100, 80, 60)),
        (Usage(), True, Spent(20, 40, 30, estimated=True)),
        (Usage(0, 0), True, Spent(20, 40, 30, estimated=True)),
        (Usage(-1, 10**30), True, Spent(20, 40, 30, estimated=True)),
        (Usage(100, total_tokens=180), True, Spent(100, 80, 60)),
        (Usage(total_tokens=420), True, Spent(20, 400, 300, estimated=True)),
        (Usage(100, 1), False, Spent(100, 40, 30, estimated=True)),
    ],
)
def test_counts(usage, finished, spent):
    assert count(usage, finished, lambda: 20, answer=10, reasoning=30) == spent


def test_each_kind_of_token_is_priced_once():
    model = Model(name="m", model="m", price=Price(*map(Decimal, (2, 10, "0.5", 4))))
    assert cost_of(model, Spent(1000, 100, 90, cached_tokens=400), cache_write_tokens=100) == Decimal("0.0026")


@pytest.mark.parametrize(
    ("settings", "cost"),
    [
        ({"model": "gpt-4o", "price_provider": "openai"}, Decimal("0.0035")),
        ({"model": "gpt-4o", "base_url": "https://api.openai.com/v1"}, Decimal("0.0035")),
        ({"model": "gpt-4o", "base_url": "https://models.example/v1"}, None),
        ({"model": "gpt-4o", "base_url": "http://127.0.0.1:8080/v1"}, None),
        ({"model": "unheard-of", "price_provider": "openai"}, None),
    ],
)
def test_list_prices_apply_only_at_their_provider(settings, cost):
    assert cost_of(Model(name="m", **settings), Spent(1000, 100), 0) == cost
