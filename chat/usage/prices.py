"""What an attempt cost, by the operator's price or the offline list in genai-prices."""

from decimal import Decimal
from functools import lru_cache
from typing import TYPE_CHECKING

from chat.providers.catalog import Model

from .counting import Spent

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

MILLION = 1_000_000
NANODOLLAR = Decimal("1e-9")


@lru_cache(maxsize=1024)
def _listed(provider: str | None, base_url: str, name: str) -> "tuple[Provider, ModelInfo] | None":
    """Never by name alone: the same model costs nothing on the operator's own server."""
    if not provider and not base_url.startswith("https://"):
        return None
    from genai_prices.data_snapshot import get_snapshot  # 0.3 s and 28 MB, so only when needed

    try:
        return get_snapshot().find_provider_model(name, None, provider, None if provider else base_url)
    except LookupError:
        return None


def has_price(model: Model) -> bool:
    return bool(model.price or _listed(model.price_provider, model.base_url, model.model))


def cost_of(model: Model, spent: Spent, cache_write_tokens: int) -> Decimal | None:
    written = max(0, min(cache_write_tokens, spent.input_tokens - spent.cached_tokens))
    if price := model.price:
        cost = (
            (spent.input_tokens - spent.cached_tokens - written) * price.input
            + spent.cached_tokens * price.cached_input
            + written * price.cache_write
            + spent.output_tokens * price.output
        ) / MILLION
    elif listed := _listed(model.price_provider, model.base_url, model.model):
        from genai_prices import Usage

        usage = Usage(
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
            cache_read_tokens=spent.cached_tokens,
            cache_write_tokens=written,
        )
        cost = listed[1].calc_price(usage, listed[0]).total_price
    else:
        return None
    return cost.quantize(NANODOLLAR).normalize()
