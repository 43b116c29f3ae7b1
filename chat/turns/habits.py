"""Whether a model's reply begins inside its reasoning: declared, known from its family, or learned and stored."""

import hashlib
from collections import Counter
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from chat import database
from chat.models import Habit
from chat.providers.catalog import Model
from chat.providers.prompt import Prompt
from chat.reasoning import Start, family_start
from chat.recent import Recent

Key = tuple[str, str, str]  # model, upstream, switch

REPLIES_TO_UNLEARN = 20  # in a row with no lone closer; one user can make a model write a stray one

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


class Evidence(Enum):
    LONE_CLOSER = auto()
    MARKED = auto()  # by a field or an opener
    NO_REASONING = auto()


class Lesson(NamedTuple):
    key: Key
    prefilled: bool
    overwrite: bool  # else what another worker has stored meanwhile stands

    def store(self) -> None:
        model, upstream, switch = self.key
        save = Habit.objects.update_or_create if self.overwrite else Habit.objects.get_or_create
        save(model=model, upstream=upstream, switch=switch, defaults={"prefilled": self.prefilled})


class Habits:
    def __init__(self) -> None:
        self.prefilled: dict[Key, bool] = {}
        self._stored = Recent[None, dict[Key, bool]](lambda _: database.read(load))
        self._without_closer: Counter[Key] = Counter()

    async def refresh(self) -> None:
        self.prefilled = await self._stored.get(None)

    def start_for(self, model: Model, prompt: Prompt) -> Start:
        if model.reasoning == "prefilled":
            return Start.PREFILLED
        if is_learned(model):
            key, by_family = key_for(model, prompt), _family_is_prefilled(model)
            if (stored := self.prefilled.get(key)) is None:
                # A switch that is new is no way round what the model's other switches have shown.
                if by_family or any(prefilled and other[:2] == key[:2] for other, prefilled in self.prefilled.items()):
                    return Start.LIKELY_PREFILLED
                if not model.separates_reasoning:
                    return Start.UNKNOWN
            elif stored:
                return Start.LIKELY_PREFILLED
            elif by_family and _thinks(model, prompt):  # its server has sent a field before: wait for this reply's
                return Start.UNKNOWN
        # Holding a whole reply costs nothing, and catches a lone closer from any model.
        return Start.DIRECT if prompt.stream else Start.UNKNOWN

    def lesson(self, model: Model, prompt: Prompt, evidence: Evidence | None) -> Lesson | None:
        if evidence is None or not is_learned(model):
            return None
        key = key_for(model, prompt)
        stored = self.prefilled.get(key)
        if evidence is Evidence.LONE_CLOSER:
            del self._without_closer[key]
            return None if stored else Lesson(key, True, overwrite=True)
        if evidence is Evidence.NO_REASONING and _family_is_prefilled(model) and _thinks(model, prompt):
            return None  # such a model may skip its reasoning
        if stored is None:
            return Lesson(key, False, overwrite=False)
        self._without_closer[key] += stored
        if self._without_closer[key] < REPLIES_TO_UNLEARN:
            return None
        del self._without_closer[key]
        return Lesson(key, False, overwrite=True)

    def remember(self, lesson: Lesson) -> None:
        """Once it is stored, so that this process need not wait for its next refresh."""
        if lesson.overwrite or lesson.key not in self.prefilled:
            self.prefilled[lesson.key] = lesson.prefilled


def is_learned(model: Model) -> bool:
    return model.reasoning == "auto" and (model.relocated or not model.separates_reasoning)


def _family_is_prefilled(model: Model) -> bool:
    return not model.separates_reasoning and _family_start(model.model) is Start.LIKELY_PREFILLED


def _thinks(model: Model, prompt: Prompt) -> bool:
    return (prompt.reasoning_effort or model.reasoning_effort) != "none"


habits = Habits()
