"""Separates a model's reasoning from its answer."""

from chat.reasoning.fields import REASONING_FIELDS

__all__ = ["REASONING_FIELDS"]
