"""Chooses who serves a request, after refusing a body that is too large.

A turn by API key needs no session, CSRF token or language. Django's handler and middleware would still spend more on
it than the turn itself costs, in hops between threads, so it goes to a handler that stays on the event loop.
"""

import asyncio
import gc
import io
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from importlib import import_module
from typing import Any

from asgiref.sync import ThreadSensitiveContext
from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.middleware.clickjacking import XFrameOptionsMiddleware
from django.middleware.security import SecurityMiddleware

from chat.api import native, openai
from chat.api.endpoint import View
from chat.api.errors import error_response
from chat.catalog import get_catalog
from chat.errors import ChatError
from chat.providers import client
from chat.reasoning import split
from chat.turns.running import running
from chat.usage.prices import has_price

from .error_pages import HOST_NOT_ALLOWED
from .middleware import EveryResponseMiddleware

Scope = Any
Receive = Callable[[], Awaitable[Any]]
Send = Callable[[Any], Awaitable[None]]

TURN_VIEWS = {"/api/chat": native.chat, "/v1/chat/completions": openai.completions}


class Dispatcher:
    def __init__(self) -> None:
        self.django = ASGIHandler()
        self.lean = LeanHandler()
        # Django would otherwise keep a thread for each open stream of the chat page.
        self.shared_thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="page-turns")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.live(receive, send)
            return
        headers = dict(scope["headers"])
        try:
            body = await read_body(headers, receive)
        except ConnectionError:
            return
        view = TURN_VIEWS.get(scope["path"].removesuffix("/"))
        if body is None:
            await self.lean(too_large, scope, b"", receive, send)
        elif view and headers.get(b"authorization", b"").lower().startswith(b"bearer"):
            await self.lean(view, scope, body, receive, send)
        else:
            async with ThreadSensitiveContext(executor=self.shared_thread if view else None):
                await self.django.handle(scope, with_body_again(body, receive), send)

    async def live(self, receive: Receive, send: Send) -> None:
        await receive()
        warm_up()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await stop_turns()
        await client.close()
        await send({"type": "lifespan.shutdown.complete"})


def warm_up() -> None:
    """Load now what would otherwise stall every stream on its first use."""
    import_module(settings.ROOT_URLCONF)
    split("<think>…</think>…")
    catalog = get_catalog()
    for model in filter(None, map(catalog.get, catalog.names)):
        has_price(model)
    gc.freeze()  # none of that is ever garbage, so collections need not walk it


async def read_body(headers: dict[bytes, bytes], receive: Receive) -> bytes | None:
    """None if it is too large. Django would first write all of it to a temporary file."""
    room = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    if int(headers.get(b"content-length", 0)) > room:
        return None
    parts = []
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ConnectionError
        parts.append(message.get("body", b""))
        if (room := room - len(parts[-1])) < 0:
            return None
        if not message.get("more_body"):
            return b"".join(parts)


def with_body_again(body: bytes, receive: Receive) -> Receive:
    unread = [{"type": "http.request", "body": body}]

    async def receive_again() -> Any:
        return unread.pop() if unread else await receive()

    return receive_again


async def stop_turns() -> None:
    await running.stop()
    await asyncio.sleep(0.1)  # for their streams to say so


async def too_large(request: HttpRequest) -> HttpResponseBase:
    message = f"The body is larger than {settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20} MiB."
    return error_response(request, ChatError(413, "request_too_large", message))


class LeanHandler:
    """Runs an async view with the host check and the middleware that sets headers, and cancels it on a disconnect."""

    def __init__(self) -> None:
        # Only their process_request() and process_response() are used, which need no thread.
        unused: Any = object()
        self.every_response = EveryResponseMiddleware(unused)
        self.security = SecurityMiddleware(unused)
        self.frames = XFrameOptionsMiddleware(unused)

    async def __call__(self, view: View, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        async with asyncio.TaskGroup() as group:
            serving = group.create_task(self.serve(view, ASGIRequest(scope, io.BytesIO(body)), send))
            try:
                await receive()  # the only message left is a disconnect, which also follows a finished response
            except asyncio.CancelledError:
                if not serving.done():  # the server's patience at shutdown is over
                    await stop_turns()
            serving.cancel()

    async def serve(self, view: View, request: ASGIRequest, send: Send) -> None:
        self.every_response.process_request(request)
        response: Any  # whole or streaming
        try:
            request.get_host()
            response = self.security.process_request(request) or await view(request)
        except DisallowedHost:
            response = error_response(request, HOST_NOT_ALLOWED)
        for middleware in (self.frames, self.security, self.every_response):
            middleware.process_response(request, response)

        headers = [(name.encode(), value.encode("latin-1")) for name, value in response.items()]
        await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
        if response.streaming:
            async with aclosing(response.streaming_content) as frames:
                async for frame in frames:
                    await send({"type": "http.response.body", "body": frame, "more_body": True})
        await send({"type": "http.response.body", "body": b"" if response.streaming else response.content})
