"""A model that can be asked, with its preset and the operator's settings resolved."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from .presets import Dialect, Protocol
from .prompt import Effort

Reasoning = Literal["auto", "prefilled", "direct"]
Marker = str | tuple[str, str]  # a tag's name, or an opener and its closer

IDLE_TIMEOUT = 600.0  # a whole reply is silent for as long as the model thinks
RETRIES = 2


@dataclass(frozen=True)
class Price:
    """Dollars per million tokens."""

    input: Decimal
    output: Decimal
    cached_input: Decimal
    cache_write: Decimal


@dataclass(frozen=True, kw_only=True, repr=False)
class Model:
    name: str  # what clients ask for
    model: str  # what the provider calls it
    provider: str = ""
    protocol: Protocol = "openai-chat"
    base_url: str = ""
    api_key: str = ""
    configured: bool = True  # false when a client named it as provider/model

    reasoning: Reasoning = "auto"
    separates_reasoning: bool = False
    relocated: bool = False  # base_url is not the preset's, so another server may be answering
    markers: tuple[Marker, ...] = ()
    wrappers: tuple[Marker, ...] = ()

    fallbacks: tuple[str, ...] = ()
    retries: int = RETRIES
    idle_timeout: float = IDLE_TIMEOUT
    price: Price | None = None
    price_provider: str | None = None

    max_tokens: int | None = None
    reasoning_effort: Effort | None = None
    extra_body: Mapping[str, Any] = field(default_factory=dict, hash=False)
    headers: Mapping[str, str] = field(default_factory=dict, hash=False)
    proxy: str | None = None
    region: str = ""
    cumulative: bool = False
    dialect: Dialect = field(default=Dialect(), hash=False)

    def __repr__(self) -> str:
        return f"<Model {self.name}>"
