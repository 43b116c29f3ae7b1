"""Runs the layers and replaces what they found."""

import pkgutil
import tomllib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import re2

from .spans import Layer, Span, unite

SHAPES = {
    "EMAIL": r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    "CARD": r"\b\d(?:[ -]?\d){12,18}\b",
    "PHONE": r"(?:\+|\(|\b)\d(?:[ ()-]{0,2}\d){9,12}\b",
    "SECRET": r"\b(?:sk-|ghp_|AKIA)[\w-]{16,}",
}


@dataclass(frozen=True, repr=False)
class Redaction:
    texts: list[str]
    counts: dict[str, int]
    version: str


class Redactor:
    def __init__(
        self, patterns: Mapping[str, str] | None = None, keep: Iterable[str] = (), layers: Iterable[Layer] = ()
    ) -> None:
        self._patterns = []
        for kind, pattern in [*(patterns or {}).items(), *SHAPES.items()]:
            try:
                self._patterns.append((kind, re2.compile(pattern)))
            except re2.error as error:
                raise ValueError(f"The pattern for {kind} is not valid RE2.") from error
        self._keep = {term.lower() for term in keep}
        self._layers = list(layers)

    @classmethod
    def from_file(cls, path: str | Path) -> "Redactor":
        try:
            config = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
            return cls(config.get("patterns"), config.get("keep", ()), map(pkgutil.resolve_name, config.get("layers", ())))
        except (OSError, ValueError, ImportError, AttributeError) as error:
            raise ValueError(f"{path}: {error}") from error

    def redact(self, texts: Sequence[str], names: Iterable[str] = (), emails: Iterable[str] = ()) -> Redaction:
        own = [("PERSON", name) for name in names] + [("EMAIL", email) for email in emails]
        patterns = self._patterns + [
            (kind, re2.compile(rf"(?i)\b{re2.escape(value)}\b")) for kind, value in own if value
        ]
        labels: dict[str, str] = {}
        counts: Counter[str] = Counter()
        redacted = []
        for text in texts:
            spans = [Span(m.start(), m.end(), kind) for kind, pattern in patterns for m in pattern.finditer(text)]
            spans += [span for layer in self._layers for span in layer(text)]
            pieces, position = [], 0
            for start, end, kind in unite(spans):
                value = text[start:end].lower()
                if value in self._keep:
                    continue
                if value not in labels:
                    counts[kind] += 1
                    labels[value] = f"[{kind}_{counts[kind]}]"
                pieces += [text[position:start], labels[value]]
                position = end
            redacted.append("".join(pieces) + text[position:])
        return Redaction(redacted, dict(counts), "0")
