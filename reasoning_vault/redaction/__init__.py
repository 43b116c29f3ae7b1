"""Replaces personal data and secrets in English and Chinese text by typed placeholders.

No Django and no network. Dictionaries load on first use, and a Redactor can be shared between threads.
"""

from .redactor import Redaction, Redactor
from .spans import PLACEHOLDER, Layer, Span

__all__ = ["PLACEHOLDER", "Layer", "Redaction", "Redactor", "Span"]
