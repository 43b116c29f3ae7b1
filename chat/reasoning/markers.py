"""The markers that models put around reasoning and around answers. A new model adds a row here, not a branch."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeAlias

# One way to write a marker: a run of small regular expressions, each a character, a bounded repeat of a character
# class, or a look-ahead. In that form `grammar` can tell a finished marker from one that the next chunk may finish.
Spelling: TypeAlias = tuple[str, ...]

# What an operator lists for a model: a tag name, or an opener and a closer.
Listed: TypeAlias = str | Sequence[str]

LONGEST_MARKER = 1250
_SPACES = r"[ \t]{0,16}"
_GAP = (_SPACES, r"\r?", r"\n?", _SPACES)  # one line break at most, so a blank line always ends a marker
_ATTRIBUTES = r"[^<>`\n\0]{0,1024}"
_HEADER = r"[^<`\n\0]{0,128}"


@dataclass(frozen=True)
class Marker:
    """The delimiters of a block of reasoning, or of a wrapper around the answer."""

    openers: tuple[Spelling, ...] = ()
    # Closers that mean something even where no opener was seen.
    closers: tuple[Spelling, ...] = ()
    # Closers with other uses too, which count only after the opener.
    terminators: tuple[Spelling, ...] = ()
    # Openers made of ordinary words, which count only before the answer begins.
    first_words: tuple[Spelling, ...] = ()
    # Openers that could as well be prose, which count only if their closer follows.
    weak_openers: tuple[Spelling, ...] = ()
    weak_first_words: tuple[Spelling, ...] = ()
    # The wrapper that is open once this block has closed.
    then: "Marker | None" = None


def exact(*texts: str) -> tuple[Spelling, ...]:
    return tuple(tuple(map(re.escape, text)) for text in texts)


def headers(*texts: str) -> tuple[Spelling, ...]:
    """Like `exact`, but a star stands for a recipient or a content type."""
    return tuple(tuple(_HEADER if char == "*" else re.escape(char) for char in text) for text in texts)


def pair(opener: str, closer: str) -> Marker:
    return Marker(exact(opener), exact(closer))


def tag(name: str, *suffix: str) -> Marker:
    """An XML-like tag in any letter case, with spaces or attributes."""
    letters = (*(f"(?i:{re.escape(char)})" for char in name), *suffix)
    start = ("<", _SPACES, *letters, *_GAP)
    attribute = (*start, r"(?<=\s)[A-Za-z_]", r"[\w:.-]{0,64}")
    return Marker(
        openers=((*start, ">"), (*attribute, _SPACES, "=", _ATTRIBUTES, "(?<!/)>")),
        closers=(("<", _SPACES, "/", _SPACES, *letters, *_GAP, ">"),),
        weak_openers=((*attribute, r"[\w \t-]{0,64}", ">"),),  # <think hidden>, but also <thought experiment>
    )


def from_listed(entry: Listed) -> Marker:
    if isinstance(entry, str):
        if name := entry.strip().removeprefix("<").removesuffix(">").strip():
            return tag(name)
    elif len(entry) == 2 and all(part.strip() for part in entry):
        return pair(entry[0].strip(), entry[1].strip())
    raise ValueError(f"A marker is a tag name or an [opener, closer] pair, none of them blank, not {entry!r}.")


def _harmony(*channels: str, after: str = "") -> tuple[Spelling, ...]:
    parts = product(("", "<|start|>assistant*"), channels, ("", "<|constrain|>*"))
    return headers(*(f"{after}{role}<|channel|>{channel}*{kind}<|message|>" for role, channel, kind in parts))


_HARMONY_ANSWER = Marker(_harmony("final"), exact("<|return|>"), terminators=exact("<|end|>"))
_MUSE_ANSWER = Marker(
    openers=exact("<|start|>assistant to=user<|message|>"),
    closers=exact("<|eot|>"),
    terminators=exact("<|eom|>"),
    first_words=exact("to=user<|message|>"),
)

# On for every model.
BLOCKS = (
    tag("think"),
    tag("thinking"),
    tag("thought"),
    tag("think", ":", r"[\w.-]{1,64}"),  # Hunyuan, with a suffix for each checkpoint
    tag("mm:think"),  # MiniMax M3
    tag("seed:think"),
    tag("ernie:think"),
    tag("ifm|think"),  # K2 Horizon
    tag("ifm|think_fast"),
    tag("ifm|think_faster"),
    pair("◁think▷", "◁/think▷"),  # older Kimi
    pair("<|open|>think<|sep|>", "<|close|>think<|sep|>"),  # Kimi K3
    Marker(((*exact("[THINK]")[0], r"(?!\()"),), exact("[/THINK]")),  # Mistral; [THINK](url) is a link
    pair("<|START_THINKING|>", "<|END_THINKING|>"),  # Cohere
    pair("<|channel>thought", "<channel|>"),  # Gemma 4
    pair("<|inner_prefix|>", "<|inner_suffix|>"),  # Apertus
    pair("<|plamo:begin_think:plamo|>", "<|plamo:end_think:plamo|>"),
    pair("<|begin_of_thought|>", "<|end_of_thought|>"),  # OpenThoughts, Sky-T1
    Marker(  # gpt-oss: only the final channel is the answer
        openers=_harmony("analysis", "commentary"),
        closers=_harmony("final", after="<|end|>"),
        terminators=exact("<|end|>", "<|call|>", "<|return|>") + _harmony("final"),
        then=_HARMONY_ANSWER,
    ),
    Marker(  # Muse
        openers=exact("<|start|>assistant to=self<|message|>"),
        closers=exact("<|eom|><|start|>assistant to=user<|message|>"),
        terminators=exact("<|eom|>"),
        first_words=exact("to=self<|message|>"),
        then=_MUSE_ANSWER,
    ),
    Marker(  # Inkling
        openers=exact("<|content_thinking|>", "<|message_model|><|content_thinking|>"),
        terminators=exact("<|end_message|>"),
    ),
)

WRAPPERS = (
    pair("<|START_TEXT|>", "<|END_TEXT|>"),  # Cohere
    pair("<|START_RESPONSE|>", "<|END_RESPONSE|>"),
    pair("<|begin_of_solution|>", "<|end_of_solution|>"),
    Marker(  # Kimi K3
        openers=exact("<|open|>response<|sep|>"),
        closers=exact("<|close|>response<|sep|>", "<|close|>message<|sep|>", "<|end_of_msg|>"),
    ),
    _HARMONY_ANSWER,
    _MUSE_ANSWER,
    Marker(  # Inkling
        openers=exact("<|content_text|>", "<|message_model|><|content_text|>"),
        closers=exact("<|content_model_end_sampling|>"),
        terminators=exact("<|end_message|>"),
    ),
)

# Ordinary words, which `families` switches on by the model's name.
GRANITE_BLOCK = Marker(
    first_words=exact("Here is my thought process:", "Here's my thought process:"),
    terminators=exact("Here is my response:", "Here's my response:"),
)
# What is left of gpt-oss's channels when the server strips special tokens.
BARE_HARMONY_BLOCK = Marker(
    closers=exact("assistantfinal"),
    first_words=(
        (*exact("analysis")[0], "(?=[A-Z])"),
        *exact("assistantanalysis", "assistantcommentary", "commentary to="),
    ),
    weak_first_words=exact("analysis"),
)
