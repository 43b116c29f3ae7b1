"""Server-sent events for a running turn. Subclasses say how each API spells them."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from typing import Any
from uuid import UUID

import msgspec
from django.http import HttpRequest, StreamingHttpResponse

from chat.turns.order import Listener, Result
from chat.turns.turn import Turn

from .errors import as_chat_error, error_body, request_id

HEARTBEAT_SECONDS = 10
HEARTBEAT = b": keep-alive\n\n"

encode = msgspec.json.Encoder(decimal_format="number").encode


class EventStream(Listener, ABC):
    """The turn never waits for the client. What a slow client has not read stays here, bounded by the reply's size."""

    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        self._loop = asyncio.get_running_loop()
        self._unsent = bytearray()
        self._news = self._loop.create_future()
        self._heartbeat: asyncio.TimerHandle | None = None
        self._open = self._ended = False

    @abstractmethod
    def done(self, result: Result) -> None: ...

    @abstractmethod
    def failed(self, body: dict[str, Any]) -> None: ...

    def begun(self, turn: UUID, conversation: UUID | None) -> None:
        self._heartbeat = self._loop.call_later(HEARTBEAT_SECONDS, self._beat)

    def accepted(self, model: str) -> None:
        self._open = True
        self._wake()

    def send(self, frame: bytes) -> None:
        self._unsent += frame
        self._wake()

    async def respond(self, turn: Turn) -> StreamingHttpResponse:
        """Waits for a provider to accept, up to the first heartbeat, so that a refusal keeps its HTTP status."""
        turn.task.add_done_callback(self._end)
        try:
            await self._news
        except asyncio.CancelledError:
            turn.cancel()
            raise
        if not self._open:
            turn.task.result()
        headers = {"X-Accel-Buffering": "no"}  # or nginx holds the stream back
        return StreamingHttpResponse(self._frames(turn), content_type="text/event-stream", headers=headers)

    async def _frames(self, turn: Turn) -> AsyncIterator[bytes]:
        try:
            while self._unsent or not self._ended:
                if self._unsent:
                    frames = bytes(self._unsent)
                    self._unsent.clear()
                    yield frames
                else:
                    self._news = self._loop.create_future()
                    await self._news
        finally:
            turn.cancel()

    def _wake(self) -> None:
        if self._open and not self._news.done():
            self._news.set_result(None)

    def _beat(self) -> None:
        self._open = True
        self.send(HEARTBEAT)
        self._heartbeat = self._loop.call_later(HEARTBEAT_SECONDS, self._beat)

    def _end(self, task: asyncio.Task[Result]) -> None:
        self._ended = True
        if self._heartbeat:
            self._heartbeat.cancel()
        if self._open:
            try:
                self.done(task.result())
            except Exception as error:
                self.failed(error_body(self.request, as_chat_error(error, request_id(self.request))))
        if not self._news.done():
            self._news.set_result(None)
