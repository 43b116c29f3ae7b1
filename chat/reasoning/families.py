"""What a model's name tells about its replies."""

import re
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from chat.reasoning.markers import BARE_HARMONY_BLOCK, GRANITE_BLOCK, Marker, tag


class Start(StrEnum):
    """Where a reply begins. Many chat templates supply the opener, so that the model sends only the closer."""

    DIRECT = "direct"  # in the answer: nothing is held
    PREFILLED = "prefilled"  # in reasoning, as declared: no closer means no answer
    LIKELY_PREFILLED = "likely_prefilled"  # in reasoning, unless a reasoning field or a normal end shows otherwise
    UNKNOWN = "unknown"  # text is held until the reply shows which


class Family(NamedTuple):
    name: str  # searched for in the lower-cased model name, with every separator turned into a hyphen
    prefilled: bool = False
    blocks: tuple[Marker, ...] = ()
    wrappers: tuple[Marker, ...] = ()


# The first match wins. No row promises a direct start: the template is the server's choice, and a wrong promise leaks.
FAMILIES = (
    Family(r"hunyuan-?a13b", wrappers=(tag("answer"),)),
    Family(r"ernie-?4-5.*thinking", prefilled=True, wrappers=(tag("response"),)),
    Family(r"ernie-?4-5", wrappers=(tag("response"),)),
    Family(r"granite-?[4-9]"),
    Family(r"granite", blocks=(GRANITE_BLOCK,)),
    Family(r"gpt-?oss", blocks=(BARE_HARMONY_BLOCK,)),
    Family(r"r1-0528"),  # writes its own opener
    Family(r"deepseek-?(r1|v4)|\br1-(distill|1776)", prefilled=True),
    Family(r"\bqwq\b|qwen-?3.*thinking", prefilled=True),
    Family(r"qwen-?(3-8|4)\b(?!.*(instruct|coder))", prefilled=True),
    Family(r"minimax-?m2", prefilled=True),
    Family(r"\bstep-?[3-9]\b", prefilled=True),
    Family(r"nemotron-?3-(nano|super|ultra)|nemotron-?3$", prefilled=True),
    Family(r"(hunyuan|\bhy)-?v?4\b", prefilled=True),
    Family(r"\bcommand-?4\b", prefilled=True),
    Family(r"k2-horizon", prefilled=True),
)
_NO_FAMILY = Family("")


@lru_cache(maxsize=1024)
def family_of(model_name: str) -> Family:
    name = re.sub(r"[\W_]+", "-", model_name.lower())
    return next((family for family in FAMILIES if re.search(family.name, name)), _NO_FAMILY)


def family_start(model_name: str) -> Start | None:
    """How the model's family is known to start a reply, or None if only its replies can tell."""
    return Start.LIKELY_PREFILLED if family_of(model_name).prefilled else None
