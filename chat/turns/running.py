"""The turns that this process is running: their leases, their pace, and their end at shutdown."""

import asyncio
import contextvars
import logging
from datetime import timedelta
from typing import TYPE_CHECKING
from uuid import UUID

from django.db import Error
from django.utils import timezone

from chat import database
from chat.models import Conversation, Replay

if TYPE_CHECKING:
    from .turn import Turn

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=25)  # how long a crashed server keeps a conversation busy
RENEW_SECONDS = 7

# A read and a write per token is nearly all that a stream costs. With this many turns at once, tokens that
# arrive within one pause go out together. A reply's first token never waits.
BUSY_TURNS = 32
BUSY_PAUSE_SECONDS = 0.06


class Running:
    def __init__(self) -> None:
        self._turns: set[Turn] = set()
        self._renewer: asyncio.Task[None] | None = None

    def add(self, turn: "Turn") -> None:
        self._turns.add(turn)
        turn.task.add_done_callback(lambda _: self._turns.remove(turn))
        if self._renewer is None or self._renewer.done():
            self._renewer = asyncio.create_task(self._renew_leases(), context=contextvars.Context())

    def pause(self) -> float:
        return BUSY_PAUSE_SECONDS if len(self._turns) >= BUSY_TURNS else 0

    async def stop(self) -> None:
        """Cancel what is still generating, and wait until all of it is saved."""
        for turn in self._turns:
            turn.cancel()
        await asyncio.gather(*(turn.task for turn in self._turns), return_exceptions=True)

    async def _renew_leases(self) -> None:
        while self._turns:
            await asyncio.sleep(RENEW_SECONDS)
            conversations = {turn.id: turn.conversation for turn in self._turns if turn.conversation}
            replays = {turn.id: turn.order.caller.user.pk for turn in self._turns if turn.order.idempotency}
            try:
                if conversations or replays:
                    await database.write(_renew, conversations, replays)
            except Error:
                logger.exception("could not renew leases")


def _renew(conversations: dict[UUID, UUID], replays: dict[UUID, int]) -> None:
    until = timezone.now() + LEASE
    Conversation.objects.filter(pk__in=conversations.values(), busy_turn__in=conversations).update(busy_until=until)
    Replay.objects.filter(user__in=replays.values(), turn__in=replays, busy_until__isnull=False).update(
        busy_until=until
    )


running = Running()
