"""Lookups that a busy server would otherwise repeat for every request."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

# How long a revoked key keeps working, and a change in the admin takes to apply.
FRESH_SECONDS = 2


class Recent(Generic[K, V]):
    """Remembers what `load` returned for a moment. Callers that miss together share a load. Failures are not kept."""

    def __init__(self, load: Callable[[K], Awaitable[V]]) -> None:
        self._load = load
        self._loads: dict[K, asyncio.Future[V]] = {}

    async def get(self, key: K) -> V:
        if (load := self._loads.get(key)) is None:
            load = self._loads[key] = asyncio.ensure_future(self._load(key))
            load.add_done_callback(lambda done: self._expire(key, done))
        return load.result() if load.done() else await asyncio.shield(load)

    def _expire(self, key: K, load: asyncio.Future[V]) -> None:
        if load.cancelled() or load.exception():
            del self._loads[key]
        else:
            load.get_loop().call_later(FRESH_SECONDS, self._loads.pop, key)
