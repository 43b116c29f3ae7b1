import asyncio
from argparse import ArgumentParser
from typing import Any, get_args
from uuid import uuid4

from django.core.management import BaseCommand, CommandError, call_command
from django.db import transaction

from chat.catalog import get_catalog
from chat.errors import ChatError
from chat.providers import client
from chat.providers.catalog import CatalogError
from chat.providers.prompt import Effort, Message, Prompt
from chat.reasoning import Start
from chat.sql import Statements
from chat.turns.attempt import Attempt
from chat.turns.habits import Habits, load
from chat.turns.order import Listener

QUESTION = "A pen and a pad cost 11 together, and the pad costs 10 more than the pen. What does the pen cost?"
STREAMS = {
    Start.DIRECT: "go out at once",
    Start.PREFILLED: "are held until the closing marker, as declared",
    Start.LIKELY_PREFILLED: "are held until the closing marker or a reasoning field",
    Start.UNKNOWN: "are held until each shows how it starts",
}


class Command(BaseCommand):
    help = "Ask a model one question, report how it marks reasoning, and store that. No text is printed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("model")
        parser.add_argument("--effort", choices=get_args(Effort), help="the reasoning_effort to ask with")

    def handle(self, *args: Any, model: str, effort: Effort | None, **options: Any) -> None:
        try:
            catalog = get_catalog()
        except CatalogError as error:
            raise CommandError(str(error)) from None
        if (found := catalog.get(model)) is None:
            raise CommandError(f"There is no model named {model!r}. Configured: {', '.join(catalog.names)}.")
        call_command("migrate", verbosity=0, skip_checks=True)  # an operator probes before the first start
        prompt = Prompt(
            messages=[Message("user", QUESTION)], stream=True, readable_reasoning=True, reasoning_effort=effort
        )
        attempt = Attempt(found, prompt, Start.UNKNOWN, Listener(), show_reasoning=False)
        failure = asyncio.run(self.ask(attempt))
        with transaction.atomic():
            Statements().record(attempt.entry(uuid4(), "probe", failure), None, "", None)
        if failure:
            raise CommandError(failure.message)
        for name, value in self.findings(attempt).items():
            self.stdout.write(f"{name + ':':11}{value}")

    async def ask(self, attempt: Attempt) -> ChatError | None:
        try:
            await attempt.run(pause=lambda: 0)
        except ChatError as error:
            return error
        finally:
            await client.close()
        return None

    def findings(self, attempt: Attempt) -> dict[str, str]:
        model, choice, spent = attempt.model, attempt.choices[0], attempt.spent()
        splitter = choice.splitter
        if splitter.reasoning is None:
            marking = "hidden by the provider" if spent.reasoning_tokens else "none in this reply"
        elif choice.had_field:
            marking = "in a field of its own" + (", as a summary" if choice.summary else "")
        else:
            marking = "before a lone closing marker" if splitter.lone_closer else "between markers in the text"
        return {
            "Model": f"{model.name} ({model.model} over {model.protocol})",
            "Reply": f"ended with {attempt.ending} after {attempt.ended - attempt.began:.1f} s",
            "Answer": f"{len(splitter.answer)} characters",
            "Reasoning": marking,
            "Tokens": f"{spent.input_tokens} in, {spent.output_tokens} out"
            + (" (estimated)" if spent.estimated else ""),
            "Cost": "unknown; set `price` in models.toml" if spent.cost is None else f"${spent.cost:f}",
            "Streams": self.learn(attempt),
        }

    def learn(self, attempt: Attempt) -> str:
        model, prompt = attempt.model, attempt.prompt
        if model.reasoning == "direct" and attempt.choices[0].splitter.lone_closer:
            raise CommandError(
                f'{model.name} starts inside its reasoning, so reasoning = "direct" leaks it. Remove that.'
            )
        habits = Habits()  # as yet empty, so that the reply counts whatever was learned before
        if lesson := habits.lesson(model, prompt, attempt.evidence):
            lesson._replace(overwrite=True).store()
        habits.prefilled = load()
        return STREAMS[habits.start_for(model, prompt)] + (" (stored)" if lesson else "")
