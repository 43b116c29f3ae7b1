"""Separates a model's reasoning from its answer, whole or streamed. Standard library only, and no I/O."""

from chat.reasoning.characters import repair
from chat.reasoning.families import Start, family_start
from chat.reasoning.fields import REASONING_FIELDS
from chat.reasoning.splitter import Split, Splitter
from chat.reasoning.whole import Reply, clean, split, split_message

__all__ = [
    "REASONING_FIELDS",
    "Reply",
    "Split",
    "Splitter",
    "Start",
    "clean",
    "family_start",
    "repair",
    "split",
    "split_message",
]
