"""One request to one model: provider events in, separated answer and reasoning out."""

import asyncio
import io
import time
from collections.abc import Callable
from contextlib import aclosing
from typing import Any
from uuid import UUID

from msgspec.structs import replace

from chat import metrics
from chat.errors import ChatError
from chat.providers import client
from chat.providers.catalog import Model
from chat.providers.errors import ProviderError
from chat.providers.events import Carry, Event, Finish, Text, Thought, ToolCall, Usage
from chat.providers.prompt import Prompt
from chat.reasoning import Split, Splitter, Start
from chat.usage.counting import Spent, count, estimate, estimate_prompt
from chat.usage.ledger import Entry
from chat.usage.prices import cost_of

from .habits import Evidence, is_learned
from .order import Listener
from .stops import Stops

NORMAL_ENDINGS = ("stop", "tool_calls")


class Choice:
    """One of the replies to a request. There are several only if the client asked for n > 1."""

    def __init__(self, index: int, splitter: Splitter, stops: list[str]) -> None:
        self.index = index
        self.splitter = splitter
        self.stops = Stops(stops) if stops else None
        self.tool_calls: list[ToolCall] = []
        self.carried: Any = None
        self.had_field = self.summary = False
        self.finish_reason = ""
        self.released = io.StringIO()

    @property
    def answer(self) -> str:
        return self.released.getvalue()


class Attempt:
    def __init__(self, model: Model, prompt: Prompt, start: Start, listener: Listener, show_reasoning: bool) -> None:
        self.model = model
        stops = prompt.stop if start in (Start.PREFILLED, Start.LIKELY_PREFILLED) else []
        self.prompt = replace(prompt, stop=[]) if stops else prompt
        self.start = start
        self.listener = listener
        self.show_reasoning = show_reasoning
        self.choices = [
            Choice(index, Splitter(start, model.markers, model.wrappers, model.model), stops)
            for index in range(prompt.n)
        ]
        self.usage = Usage()
        self.accepted = False
        self.refused = False  # the provider said no, and so bills nothing
        self.shown = False  # the client has seen text, so no other attempt can take over
        self.announced_thinking = False
        self.began = self.ended = time.monotonic()
        self.first_token: float | None = None

    @property
    def ending(self) -> str:
        return self.choices[0].finish_reason

    async def run(self, pause: Callable[[], float]) -> None:
        """However it ends, every choice then has its answer and a finish reason."""
        ending = "error"
        try:
            async with aclosing(client.ask(self.model, self.prompt)) as reads:
                async for events in reads:
                    if not self.accepted:
                        self.accepted = True
                        self.listener.accepted(self.model.name)
                    for event in events:
                        self._take(event)
                    if self.choices[0].stops and all(it.stops and it.stops.reached for it in self.choices):
                        break
                    if self.shown and self.first_token and not self.ending and (seconds := pause()):
                        await asyncio.sleep(seconds)
            if not all(choice.finish_reason for choice in self.choices):
                message = f"The model {self.model.name!r} gave fewer than the {self.prompt.n} choices asked for."
                raise ProviderError(502, "provider_error", message)
        except asyncio.CancelledError:
            ending = "cancelled"
            raise
        except ProviderError as error:
            self.refused = not self.accepted and error.status != 504
            raise
        finally:
            self.ended = time.monotonic()
            for choice in self.choices:
                self._finish(choice, ending)

    def _take(self, event: Event) -> None:
        if isinstance(event, Usage):
            self.usage = event
            return
        if not 0 <= event.choice < len(self.choices) or (choice := self.choices[event.choice]).finish_reason:
            return
        match event:
            case Text():
                self._release(choice, choice.splitter.feed(event.text))
            case Thought():
                choice.had_field = True
                choice.summary |= event.summary
                self._release(choice, choice.splitter.feed_reasoning(event.text))
            case ToolCall():
                choice.tool_calls.append(event)
            case Carry():
                choice.carried = event.state
            case Finish():
                self._finish(choice, event.reason)

    def _finish(self, choice: Choice, reason: str) -> None:
        if choice.finish_reason:
            return
        choice.finish_reason = reason
        rest = choice.splitter.finish(reason in NORMAL_ENDINGS)
        # What was still held when the user left may be reasoning, and nobody is waiting to see it.
        if not (reason == "cancelled" and self.start is Start.UNKNOWN and self.first_token is None):
            self._release(choice, rest)
        # The client has seen this reasoning, but it need not reach the history and every later prompt too.
        if self.start is Start.DIRECT and is_learned(self.model) and choice.splitter.take_back():
            choice.released = io.StringIO(choice.splitter.answer)

    def _release(self, choice: Choice, split: Split) -> None:
        answer, reasoning = split
        if not self.announced_thinking and choice.splitter.thinking:
            self.announced_thinking = True
            self.listener.thinking()
        if reasoning and self.show_reasoning:
            self.shown = self.prompt.stream
            self.listener.reasoning(choice.index, reasoning)
        if choice.stops:
            answer = choice.stops.feed(answer, last=bool(choice.finish_reason))
        if answer:
            if self.first_token is None:
                self.first_token = time.monotonic()
                self.shown = self.prompt.stream
            choice.released.write(answer)
            self.listener.answer(choice.index, answer)
        if choice.stops and choice.stops.reached:
            choice.finish_reason, choice.tool_calls = "stop", []

    @property
    def evidence(self) -> Evidence | None:
        """What the reply showed of how the model starts."""
        choice = self.choices[0]
        if choice.splitter.learned is Start.LIKELY_PREFILLED:
            return Evidence.LONE_CLOSER
        if choice.splitter.reasoning is None:
            # With a stop sequence at the provider, the closer may have been still to come.
            is_whole = self.ending in NORMAL_ENDINGS and not self.prompt.stop
            return Evidence.NO_REASONING if is_whole and choice.answer.strip() else None
        return Evidence.MARKED if choice.splitter.learned is Start.DIRECT else None

    def spent(self) -> Spent:
        if self.refused:
            spent = Spent()
        else:
            answer = reasoning = 0
            for choice in self.choices:
                answer += estimate(choice.splitter.answer)
                answer += sum(estimate(call.name + call.arguments) for call in choice.tool_calls)
                reasoning += estimate(choice.splitter.reasoning or "")
            finished = self.ending not in ("error", "cancelled")
            spent = count(self.usage, finished, lambda: estimate_prompt(self.prompt), answer, reasoning)
        spent.cost = cost_of(self.model, spent, self.usage.cache_write_tokens or 0)
        return spent

    def entry(self, turn: UUID, request_id: str, error: BaseException | None) -> Entry:
        model = self.model
        return Entry(
            turn=turn,
            request_id=request_id,
            # A name that a client made up is the client's text, until a provider has accepted it.
            model=model.name if model.configured or self.accepted else f"{model.provider}/unknown",
            finish_reason=self.ending,
            spent=self.spent(),
            first_token_ms=None if self.first_token is None else round(1000 * (self.first_token - self.began)),
            duration_ms=round(1000 * (self.ended - self.began)),
            error=error.code if isinstance(error, ChatError) else None,
        )

    def measure(self, label: str, error: BaseException | None) -> None:
        """The metrics of separation."""
        if isinstance(error, ProviderError) and error.malformed:
            metrics.parse_failures.labels(label).inc()
        for splitter in (choice.splitter for choice in self.choices):
            if reasoning := splitter.reasoning:
                metrics.reasoning_characters.labels(label).observe(len(reasoning))
            if splitter.unclosed:
                metrics.unclosed_blocks.labels(label).inc()
            if splitter.lone_closer:
                metrics.lone_closers.labels(label).inc()
                if self.start is Start.DIRECT:
                    metrics.late_closers.labels(label).inc()
