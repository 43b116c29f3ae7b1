"""One pipeline for every API, whole or streamed: begin, generate, finish.

A turn is a task of its own. A client that goes away cancels only the generating, so the rest always runs.
"""

import asyncio
import random
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from uuid import UUID, uuid4

from django.utils import timezone
from msgspec.structs import replace

from chat import database, history
from chat.errors import ChatError
from chat.providers.errors import ProviderError
from chat.reasoning_store import Capture, get_store
from chat.usage.ledger import Entry, report

from . import begin, finish
from .attempt import Attempt
from .habits import habits
from .order import Listener, Order, Reply, Result
from .running import running

FIRST_RETRY_SECONDS = 0.25
LONGEST_RETRY_SECONDS = 5  # a provider that asks for more is passed over, or its Retry-After is passed on
CHOICE_SEPARATOR = "\n\n---\n\n"  # a turn has one record, however many choices it has

redactors = ThreadPoolExecutor(max_workers=2, thread_name_prefix="chat-redact")


class Turn:
    def __init__(self, order: Order, listener: Listener) -> None:
        self.id = uuid4()
        self.order = order
        self.listener = listener
        self.conversation: UUID | None = None
        self._started_at = timezone.now()
        self._attempts: list[tuple[Attempt, BaseException | None]] = []
        self._generating = self._cancelled = False
        self.task = asyncio.create_task(self._run())
        self.task.add_done_callback(lambda task: task.cancelled() or task.exception())  # nobody may be left to ask
        running.add(self)

    def cancel(self) -> None:
        """Hang up on the provider and save the answer so far."""
        if self._generating and not self._cancelled:
            self.task.cancel()
        self._cancelled = True

    async def _run(self) -> Result:
        order = self.order
        await habits.refresh()
        if begin.needs_database(order):
            plan = await database.write_unsynced(begin.begin, order, self.id)  # the first token waits for this
        else:
            plan = begin.plan_stateless(order)
        if isinstance(plan, Result):
            return self._replay(plan)
        self.conversation = plan.conversation
        self.listener.begun(self.id, plan.conversation)

        failure: Exception | None = None
        try:
            self._generating = True
            if self._cancelled:
                raise asyncio.CancelledError
            await self._generate(plan)
        except asyncio.CancelledError:
            self.task.uncancel()
            failure = ChatError(503, "cancelled", "The turn was stopped. The answer so far is saved.")
        except Exception as error:
            failure = error
        self._generating = False

        outcome = await self._conclude(plan, failure)
        await finish.save(order, plan, outcome)
        if outcome.lesson:
            habits.remember(outcome.lesson)
        if failure:
            raise failure
        return outcome.result

    def _replay(self, result: Result) -> Result:
        self.listener.begun(result.turn, result.conversation)
        self.listener.accepted(result.model)
        for choice, reply in enumerate(result.replies):
            if reply.content:
                self.listener.answer(choice, reply.content)
        return result

    async def _generate(self, plan: begin.Plan) -> None:
        """Try each model of the route, and again where its provider allows, until something has been shown."""
        readable = self.order.include_reasoning or bool(plan.policy)
        failures: list[ProviderError] = []
        for model in plan.route:
            prompt = replace(self.order.prompt, messages=plan.messages_for(model), readable_reasoning=readable)
            start = habits.start_for(model, prompt)
            for retry in range(model.retries + 1):
                attempt = Attempt(model, prompt, start, self.listener, self.order.include_reasoning)
                try:
                    return await self._try(attempt)
                except ProviderError as error:
                    if attempt.shown or (error.status == 400 and not failures):
                        raise
                    wait = error.retry_after or FIRST_RETRY_SECONDS * 2**retry * random.uniform(0.75, 1)
                    if not error.retryable or retry == model.retries or wait > LONGEST_RETRY_SECONDS:
                        failures.append(error)
                        break
                except ChatError:  # an option that this model's protocol lacks
                    if not failures:
                        raise
                    break
                await asyncio.sleep(wait)
        raise failures[0]  # of the model that was asked for

    async def _try(self, attempt: Attempt) -> None:
        try:
            await attempt.run(running.pause)
        except BaseException as error:
            if isinstance(error, ProviderError) or not isinstance(error, ChatError):  # else nothing was sent
                self._attempts.append((attempt, error))
            raise
        self._attempts.append((attempt, None))

    async def _conclude(self, plan: begin.Plan, failure: Exception | None) -> finish.Outcome:
        order = self.order
        entries = [self._account_for(attempt, error) for attempt, error in self._attempts]
        result = Result(turn=self.id, conversation=plan.conversation, model=plan.route[0].name)
        rejected = isinstance(failure, ChatError) and failure.status == 400
        outcome = finish.Outcome(result=result, entries=entries, succeeded=failure is None, rejected=rejected)
        if not self._attempts:
            return outcome

        last = self._attempts[-1][0]
        result.model, result.usage = last.model.name, entries[-1].spent
        for choice in last.choices:
            reasoning = choice.splitter.reasoning if order.include_reasoning else None
            result.replies.append(Reply(choice.answer, choice.tool_calls, choice.finish_reason, reasoning))
            outcome.carried.append(choice.carried)
        outcome.lesson = habits.lesson(last.model, last.prompt, last.evidence)
        if plan.policy and any(choice.splitter.reasoning for choice in last.choices):
            outcome.redacted = await self._redact(plan, last)
        return outcome

    def _account_for(self, attempt: Attempt, error: BaseException | None) -> Entry:
        turn = self.id if attempt is self._attempts[-1][0] else uuid4()
        entry = attempt.entry(turn, self.order.request_id, error)
        report(entry)
        attempt.measure(entry.model, error)
        return entry

    async def _redact(self, plan: begin.Plan, attempt: Attempt) -> Any:
        user, choices = self.order.caller.user, attempt.choices
        capture = Capture(
            turn_id=self.id,
            user_id=user.pk,
            conversation_id=plan.conversation,
            policy=plan.policy,
            # An opt-in that comes from the key is as old as our copy of the key.
            started_at=self._started_at if self.order.retain_reasoning else self.order.caller.loaded_at,
            model=attempt.model.name,
            finish_reason=attempt.ending,
            reasoning=CHOICE_SEPARATOR.join(choice.splitter.reasoning or "" for choice in choices),
            summary=any(choice.summary for choice in choices),
            question=history.last_question(plan.messages),
            answer=CHOICE_SEPARATOR.join(choice.answer for choice in choices),
            names=[name for name in (user.get_full_name(), user.get_username()) if name],
            emails=[user.email] if user.email else [],
        )
        try:
            return await asyncio.get_running_loop().run_in_executor(redactors, get_store().redact, capture)
        except Exception:
            finish.capture_failed()
            return None
