"""Token counts for an attempt: the provider's where it gave them, else an estimate that says it is one."""

import math
from collections.abc import Callable
from decimal import Decimal

import msgspec

from chat.providers.events import Usage
from chat.providers.prompt import Prompt

NARROW_CHARACTERS_A_TOKEN = 4
TOKENS_A_WIDE_CHARACTER = 0.75  # tokenisers spend 0.6 to 1 on a Chinese character
TOKENS_A_MESSAGE = 4
TOKENS_AN_IMAGE = 1000
MOST_TOKENS = 10**9  # a count beyond this is the provider's mistake, and would overflow the totals


class Spent(msgspec.Struct):
    """Input includes cached tokens and output includes reasoning. A cost of None is an unknown price."""

    input_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    cached_tokens: int = 0
    estimated: bool = False
    cost: Decimal | None = None


def estimate(text: str) -> int:
    wide = 0 if text.isascii() else min(len(text), (len(text.encode(errors="replace")) - len(text)) / 2)
    return math.ceil((len(text) - wide) / NARROW_CHARACTERS_A_TOKEN + wide * TOKENS_A_WIDE_CHARACTER)


def estimate_prompt(prompt: Prompt) -> int:
    tokens = len(msgspec.json.encode(prompt.tools)) // NARROW_CHARACTERS_A_TOKEN
    for message in prompt.messages:
        parts = [message.content] if isinstance(message.content, str) else message.content
        tokens += TOKENS_A_MESSAGE + sum(estimate(p) if isinstance(p, str) else TOKENS_AN_IMAGE for p in parts)
        tokens += sum(estimate(call.name + call.arguments) for call in message.tool_calls)
    return tokens


def count(usage: Usage, finished: bool, guess_input: Callable[[], int], answer: int, reasoning: int) -> Spent:
    """`answer` and `reasoning` are estimates from the text that arrived."""
    usage = Usage(*(n if n is not None and 0 <= n <= MOST_TOKENS else None for n in msgspec.structs.astuple(usage)))
    seen = answer + max(reasoning, usage.reasoning_tokens or 0)
    # A zero beside text is a server that does not count, and a reply that did not finish has a stale count.
    tokens_in = usage.input_tokens or None
    tokens_out = usage.output_tokens if usage.output_tokens or not seen else None
    if tokens_out is not None and not finished and tokens_out < seen:
        tokens_out = None

    if total := usage.total_tokens if finished else None:
        if tokens_in is None and tokens_out is not None and total > tokens_out:
            tokens_in = total - tokens_out
        elif tokens_out is None and tokens_in is not None and total > tokens_in:
            tokens_out = total - tokens_in
    estimated = tokens_in is None or tokens_out is None
    if total and tokens_in is None and tokens_out is None:
        guess = guess_input()
        # What the total has beyond our estimates is reasoning that the provider did not show.
        tokens_in = min(guess, round(total * guess / (guess + seen)))
        tokens_out = total - tokens_in
    tokens_in = guess_input() if tokens_in is None else tokens_in
    tokens_out = seen if tokens_out is None else tokens_out

    # Many providers count reasoning in the output without saying how much of it: share it out by length.
    thought = usage.reasoning_tokens or (reasoning and round(tokens_out * reasoning / (reasoning + answer)))
    return Spent(tokens_in, tokens_out, thought, min(usage.cached_tokens or 0, tokens_in), estimated)
