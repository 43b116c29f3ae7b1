"""Separation for text that has already arrived in full."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from chat.reasoning.characters import BOM, repair
from chat.reasoning.families import Start, family_start
from chat.reasoning.fields import content_text, field_reasoning
from chat.reasoning.grammar import grammar_for
from chat.reasoning.markers import Listed
from chat.reasoning.scanner import Scanner
from chat.reasoning.splitter import Splitter


class Reply(NamedTuple):
    answer: str
    reasoning: str | None

    def __repr__(self) -> str:
        return f"<Reply: {len(self.answer)} characters of answer, {len(self.reasoning or '')} of reasoning>"


def split(
    text: str,
    *,
    reasoning: str | None = None,
    start: Start = Start.UNKNOWN,
    complete: bool = True,
    markers: Iterable[Listed] = (),
    wrappers: Iterable[Listed] = (),
    model: str = "",
) -> Reply:
    """Separate a whole reply. `reasoning`, if it is not blank, takes the place of any found in the text."""
    if start == Start.UNKNOWN:
        start = family_start(model) or start
    splitter = Splitter(start, markers, wrappers, model)
    splitter.feed_reasoning(reasoning or "")
    splitter.feed(text)
    splitter.finish(complete)
    return Reply(splitter.answer, splitter.reasoning)


def split_message(message: Mapping[str, Any], *, reasoning: str | None = None, **options: Any) -> Reply:
    """Separate an assistant message as a provider sends it. The options are those of `split`."""
    if not (reasoning and reasoning.strip()):
        reasoning = field_reasoning(message)
    return split(content_text(message), reasoning=reasoning, **options)


def clean(text: str) -> str:
    """Remove blocks, and text before a lone closer. An answer that a `Splitter` produced comes back unchanged."""
    text = repair(text)
    grammar = grammar_for("", (), ())
    if not grammar.answer.search(text) and not grammar.lead.match(text.replace(BOM, "").lstrip()):
        return text
    scanner = Scanner(grammar, Start.UNKNOWN)
    scanner.feed(text)
    # An answer that was cut off may end inside a fence, so here an unclosed fence is still code.
    scanner.finish(complete=True, trust_fences=True)
    return "".join(scanner.answer.parts)
