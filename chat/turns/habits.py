"""Whether a model's reply begins inside its reasoning: declared, known from its family, or learned and stored."""

import hashlib
from functools import lru_cache

from chat import database
from chat.models import Habit
from chat.providers.catalog import Model
from chat.providers.prompt import Prompt
from chat.reasoning import Start, family_start
from chat.recent import Recent

Key = tuple[str, str, str]  # model, upstream, switch

_family_start = lru_cache(maxsize=1024)(family_start)


@lru_cache(maxsize=1024)
def _upstream(model: Model) -> str:
    settings = (model.protocol, model.base_url, model.model, model.reasoning_effort, dict(model.extra_body))
    return hashlib.sha256(repr(settings).encode()).hexdigest()[:16]


def key_for(model: Model, prompt: Prompt) -> Key:
    # Output that is forced into JSON has no room for a closer, so it says nothing about other replies.
    forced = prompt.json_output or prompt.tool_choice not in (None, "auto", "none")
    switch = (prompt.reasoning_effort or "") + ("+json" if forced else "")
    return model.name, _upstream(model), switch


def load() -> dict[Key, bool]:
    rows = Habit.objects.values_list("model", "upstream", "switch", "prefilled")
    return {(model, upstream, switch): prefilled for model, upstream, switch, prefilled in rows}


_stored = Recent[None, dict[Key, bool]](lambda _: database.read(load))


async def known() -> dict[Key, bool]:
    """Whether each is prefilled."""
    return await _stored.get(None)


def _is_learned(model: Model) -> bool:
    return model.reasoning == "auto" and (model.relocated or not model.separates_reasoning)


def start_for(model: Model, prompt: Prompt, habits: dict[Key, bool]) -> Start:
    if model.reasoning == "prefilled":
        return Start.PREFILLED
    if _is_learned(model):
        prefilled = habits.get(key_for(model, prompt))
        family = Start.DIRECT if model.separates_reasoning else _family_start(model.model)
        if prefilled or family is Start.LIKELY_PREFILLED:
            return Start.LIKELY_PREFILLED
        if prefilled is None and family is None:
            return Start.UNKNOWN
    # Holding a whole reply costs nothing, and catches a lone closer from any model.
    return Start.DIRECT if prompt.stream else Start.UNKNOWN


def lesson(model: Model, prompt: Prompt, shown: Start | None, habits: dict[Key, bool]) -> dict[Key, bool]:
    """What a reply adds to `habits`. One reply without a closer never undoes one that had it."""
    if shown is None or not _is_learned(model):
        return {}
    key, prefilled = key_for(model, prompt), shown is not Start.DIRECT
    is_news = not habits.get(key) if prefilled else key not in habits
    return {key: prefilled} if is_news else {}


def store(key: Key, prefilled: bool, *, overwrite: bool = False) -> None:
    model, upstream, switch = key
    save = Habit.objects.update_or_create if prefilled or overwrite else Habit.objects.get_or_create
    save(model=model, upstream=upstream, switch=switch, defaults={"prefilled": prefilled})
