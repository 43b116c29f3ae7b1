"""Asks a model over HTTP and yields its reply as events."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from time import monotonic

import aiohttp
from msgspec.structs import replace

from chat.errors import invalid

from . import aws, demo, errors
from .errors import ProviderError
from .events import Event
from .jsontext import dumps
from .model import Model
from .prompt import Prompt
from .protocols import ADAPTERS
from .request import over

CONNECT_TIMEOUT = 10.0
MAX_REPLY_SECONDS = 2 * 3600.0  # keep-alive comments must not hold a turn for ever
MAX_ERROR_BYTES = 2**20
LINGER_SECONDS = 1.0
HEADERS = {"content-type": "application/json", "user-agent": "thinkvault"}

_sessions: dict[asyncio.AbstractEventLoop, aiohttp.ClientSession] = {}


def ask(model: Model, prompt: Prompt) -> AsyncGenerator[list[Event], None]:
    """Yield `[]` once the provider has accepted the request, then the events of each read that had any.

    Raises ChatError for an option that the protocol lacks, and ProviderError for the provider's failures, after
    yielding whatever came before. Closing the generator drops the connection.
    """
    if model.max_tokens or model.reasoning_effort:
        effort = prompt.reasoning_effort or model.reasoning_effort
        prompt = replace(prompt, max_tokens=prompt.max_tokens or model.max_tokens, reasoning_effort=effort)
    return demo.ask(model, prompt) if model.protocol == "demo" else _ask(model, prompt)


async def close() -> None:
    if session := _sessions.pop(asyncio.get_running_loop(), None):
        await session.close()


async def _ask(model: Model, prompt: Prompt) -> AsyncGenerator[list[Event], None]:
    try:
        response = await _open(model, prompt)
    except ProviderError as error:
        if not (error.stale_carry and any(message.carried for message in prompt.messages)):
            raise
        # Signed reasoning dies when a client edits its prompt in mid-loop, or the operator changes accounts.
        prompt = replace(prompt, messages=[replace(message, carried=None) for message in prompt.messages])
        response = await _open(model, prompt)

    decoder = ADAPTERS[model.protocol].decoder(model, prompt)
    body = _Body(model, response)
    try:
        yield []
        while not decoder.done and (data := await body.read()):
            decoder.feed(data)
            if not decoder.done and (events := decoder.take()):
                yield events
        decoder.end()
    except ProviderError as error:
        body.close(keep_alive=False)
        if events := decoder.take():
            yield events
        raise body.failure or error from None
    finally:
        body.close(keep_alive=decoder.done)
    yield decoder.take()


async def _open(model: Model, prompt: Prompt) -> aiohttp.ClientResponse:
    request = ADAPTERS[model.protocol].request(model, prompt)
    try:
        data = dumps(over(model.extra_body, request.body) if model.extra_body else request.body)
    except RecursionError:
        raise invalid("A schema or a tool call's arguments are nested too deeply.") from None
    headers = {**HEADERS, **request.headers, **model.headers}
    try:
        async with asyncio.timeout(model.idle_timeout):
            if model.protocol == "bedrock" and not model.api_key:
                headers = await aws.sign(model, str(request.url), headers, data)
            response = await _session().post(
                request.url, data=data, headers=headers, allow_redirects=False, proxy=model.proxy
            )
            if 200 <= response.status < 300:
                return response
            complaint = await _error_body(response)
    except aiohttp.ClientError as error:
        raise errors.failure(
            model, f"could not be reached ({type(error).__name__})", code="provider_unreachable", retryable=True
        ) from None
    except TimeoutError:
        raise _silence(model) from None
    raise errors.from_response(model, prompt, response.status, response.headers, complaint)


async def _error_body(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    async with response:
        with suppress(aiohttp.ClientError):  # the status says enough
            while len(body) < MAX_ERROR_BYTES and (data := await response.content.readany()):
                body += data
    return bytes(body)


def _silence(model: Model) -> ProviderError:
    return errors.timed_out(model, f"sent nothing for {model.idle_timeout:g} seconds")


def _session() -> aiohttp.ClientSession:
    loop = asyncio.get_running_loop()
    if loop not in _sessions:
        for ended in [other for other in list(_sessions) if other.is_closed()]:
            _sessions.pop(ended, None)
        _sessions[loop] = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_TIMEOUT),
        )
    return _sessions[loop]


class _Body:
    """A response's body under the time limits. One timer serves all reads, where aiohttp's would make one for each."""

    def __init__(self, model: Model, response: aiohttp.ClientResponse) -> None:
        self.failure: ProviderError | None = None  # why the body ended early
        self._model = model
        self._response = response
        self._deadline = monotonic() + MAX_REPLY_SECONDS
        self._waiting_since: float | None = None  # None while our consumer is the slow one
        self._timer: asyncio.TimerHandle | None = None
        if not response.content.is_eof():
            self._watch()

    async def read(self) -> bytes:
        """The next bytes, or none at the end. The decoder knows whether an early end lost anything."""
        self._waiting_since = monotonic()
        try:
            return await self._response.content.readany()
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, TimeoutError):
            self.failure = self.failure or errors.cut_off(self._model)
            # aiohttp raises ahead of the bytes that it still holds, and has no public way to reach them.
            unread = self._response.content._buffer
            return b"".join([unread.popleft() for _ in range(len(unread))])
        finally:
            self._waiting_since = None

    def _watch(self) -> None:
        now = monotonic()
        silent_until = (self._waiting_since or now) + self._model.idle_timeout
        if (wait := min(silent_until, self._deadline) - now) > 0:
            self._timer = asyncio.get_running_loop().call_later(wait, self._watch)
            return
        overdue = errors.timed_out(self._model, f"did not finish in {MAX_REPLY_SECONDS:g} seconds")
        self.failure = _silence(self._model) if now >= silent_until else overdue
        self._response.content.set_exception(TimeoutError())

    def close(self, *, keep_alive: bool) -> None:
        if self._timer:
            self._timer.cancel()
        if keep_alive and not self._response.closed:
            # The end of the body usually follows the last event at once, and returns the connection to the pool.
            asyncio.get_running_loop().call_later(LINGER_SECONDS, self._response.close)
        else:
            self._response.close()
