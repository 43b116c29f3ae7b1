"""A scripted model, so that the service can be tried with no provider and no network."""

import asyncio
import re
from collections.abc import AsyncGenerator

from .events import Event, Finish, Text
from .history import text_of
from .model import Model
from .prompt import Prompt
from .request import unsupported

SECONDS_PER_WORD = 0.015
MAX_QUESTION = 300

SCRIPT = """\
<think>
The user asked: "{question}"
I am only a script, so I cannot work that out. I should say so, and explain how to reach a real model.
</think>

I am **demo**, a scripted model, so every question gets this answer.

Before answering I wrote some private reasoning about your question. Thinkvault took it out: it is not in this \
reply and not in the conversation's history.

To talk to a real model, do one of these and restart:

1. Set a provider's key, such as `DEEPSEEK_API_KEY`, and ask for `deepseek/deepseek-v4-flash`.
2. Point `THINKVAULT_MODELS` at a `models.toml` file.
"""


async def ask(model: Model, prompt: Prompt) -> AsyncGenerator[list[Event], None]:
    if prompt.json_output:
        raise unsupported(model, "response_format")
    if prompt.tool_choice not in (None, "auto", "none"):
        raise unsupported(model, "tool_choice")
    yield []

    question = next((text_of(message) for message in reversed(prompt.messages) if message.role == "user"), "")
    # A closer in the question must not end the reasoning.
    script = SCRIPT.format(question=question[:MAX_QUESTION].replace("<", "‹"))
    script = script[: min((script.index(stop) for stop in prompt.stop if stop and stop in script), default=None)]
    words = re.findall(r"\S+\s*", script)
    allowed = words[: prompt.max_tokens]
    for piece in allowed if prompt.stream else ["".join(allowed)]:
        yield [Text(piece, choice) for choice in range(prompt.n)]
        await asyncio.sleep(SECONDS_PER_WORD if prompt.stream else 0)
    yield [Finish("stop" if allowed == words else "length", choice) for choice in range(prompt.n)]
