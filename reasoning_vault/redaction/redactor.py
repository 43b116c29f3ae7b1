"""Runs the layers, unites what they found, and replaces it once."""

import hashlib
import pkgutil
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import re2

from .chinese_addresses import find_chinese_addresses
from .chinese_names import find_chinese_names
from .credentials import CREDENTIALS
from .english_addresses import find_english_addresses
from .english_names import find_english_names
from .folding import Folded, lower
from .identifiers import IDENTIFIERS, find_ips_and_ibans
from .numbers import find_numbers
from .repeats import KnownValues, Terms
from .shapes import HAN, Shape, Shapes, compile_quietly
from .spans import KIND, PLACEHOLDER, Layer, Span, in_windows, outside, unite

# Records note this. Raise it when a rule or a word list changes.
VERSION = "1"

_ANY_LENGTH = Shapes(*CREDENTIALS, *IDENTIFIERS)
_CHINESE = re.compile(f"[{HAN}]")


def _find_short_values(window: str) -> Iterator[Span]:
    yield from find_ips_and_ibans(window)
    yield from find_numbers(window)
    has_chinese = not window.isascii() and _CHINESE.search(window)
    addresses = [*find_english_addresses(window), *(find_chinese_addresses(window) if has_chinese else ())]
    yield from addresses
    window = _blank(window, addresses)  # A street named after someone is not that person.
    yield from find_english_names(window)
    if has_chinese:
        yield from find_chinese_names(window)


def _blank(text: str, spans: list[Span]) -> str:
    pieces, position = [], 0
    for start, end, _ in unite(spans):
        pieces += [text[position:start], "|" * (end - start)]
        position = end
    return "".join([*pieces, text[position:]])


def _find_placeholders(window: str) -> Iterator[Span]:
    return (Span(*match.span(), "") for match in PLACEHOLDER.finditer(window))


@dataclass(frozen=True, repr=False)
class Redaction:
    """The redacted texts, the number of different values of each kind, and the version of the rules."""

    texts: list[str]
    counts: dict[str, int]
    version: str


class Redactor:
    """The built-in rules, plus an operator's RE2 `patterns` by kind, terms to `keep`, and `layers`."""

    def __init__(
        self, patterns: Mapping[str, str] | None = None, keep: Iterable[str] = (), layers: Iterable[Layer] = ()
    ) -> None:
        shapes = [_operators_shape(kind, pattern) for kind, pattern in (patterns or {}).items()]
        terms = sorted({lower(Folded(term).text).strip() for term in keep} - {""})
        self._patterns = Shapes(*shapes) if shapes else None
        self._keep = Terms(terms)
        self._layers = list(layers)
        self.version = VERSION
        if shapes or terms or self._layers:
            settings = repr((sorted(shapes), terms, [_name_of(layer) for layer in self._layers]))
            self.version += f"+{hashlib.sha256(settings.encode()).hexdigest()[:8]}"

    @classmethod
    def from_file(cls, path: str | Path) -> Self:
        """Read an operator's TOML file. A ValueError names the file and the key at fault."""
        try:
            settings = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
            if unknown := settings.keys() - {"patterns", "keep", "layers"}:
                raise ValueError(f"{min(unknown)}: unknown key; use keep, layers or [patterns].")
            if not isinstance(patterns := settings.get("patterns", {}), dict):
                raise ValueError("patterns: must be a table.")
            return cls(patterns, _strings(settings, "keep"), map(_import_layer, _strings(settings, "layers")))
        except OSError as error:
            raise ValueError(f"{path}: {error.strerror}.") from error
        except UnicodeDecodeError as error:
            raise ValueError(f"{path}: must be saved as UTF-8.") from error
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from error

    def redact(self, texts: Sequence[str], names: Iterable[str] = (), emails: Iterable[str] = ()) -> Redaction:
        """Redact the texts of one record together. `names` and `emails` are the account's own."""
        folded = [Folded(text) for text in texts]
        placeholders = [list(in_windows(_find_placeholders, text.text)) for text in folded]
        kept = [[*self._keep(text.text), *spans] for text, spans in zip(folded, placeholders, strict=True)]
        found = [unite(outside(self._find(text), spans)) for text, spans in zip(folded, kept, strict=True)]

        values = [(Folded(name).text.strip(), "PERSON") for name in names]
        values += [(Folded(email).text.strip(), "EMAIL") for email in emails]
        for text, spans in zip(folded, found, strict=True):
            values += [(text.text[start:end], kind) for start, end, kind in spans]
        known = KnownValues(values)

        taken = {text.text[s.start : s.end] for text, spans in zip(folded, placeholders, strict=True) for s in spans}
        labels = _Labels(known, taken)
        redacted = [
            labels.replace(text, unite([*spans, *outside(known.find(text.text), kept_spans)]))
            for text, spans, kept_spans in zip(folded, found, kept, strict=True)
        ]
        return Redaction(redacted, labels.counts(), self.version)

    def _find(self, text: Folded) -> Iterator[Span]:
        if self._patterns:
            yield from self._patterns(text.text)
            if text.text != text.original:  # A pattern may spell out characters that folding changes.
                yield from map(text.from_original, self._patterns(text.original.encode(errors="replace").decode()))
        yield from _ANY_LENGTH(text.text)
        yield from in_windows(_find_short_values, text.text)
        for layer in self._layers:
            for start, end, kind in layer(text.original):
                if not (0 <= start <= end <= len(text.original) and KIND.fullmatch(kind)):
                    raise ValueError(f"The layer {_name_of(layer)} gave a span outside the text or an invalid kind.")
                yield text.from_original(Span(start, end, kind))


class _Labels:
    """Numbers a record's values in order of appearance, passing over placeholders that its texts already had."""

    def __init__(self, known: KnownValues, taken: set[str]) -> None:
        self._known, self._taken = known, taken
        self._labels: dict[str, str] = {}
        self._last: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()

    def replace(self, text: Folded, spans: list[Span]) -> str:
        pieces, position = [], 0
        for span in spans:
            start, end, kind = text.in_original(span)
            pieces += [text.original[position:start], self._label(text.text[span.start : span.end], kind)]
            position = end
        return "".join([*pieces, text.original[position:]])

    def counts(self) -> dict[str, int]:
        return dict(self._counts)

    def _label(self, value: str, kind: str) -> str:
        identity = self._known.identity(value, kind)
        while identity not in self._labels:
            self._last[kind] += 1
            if (label := f"[{kind}_{self._last[kind]}]") not in self._taken:
                self._labels[identity] = label
                self._counts[kind] += 1
        return self._labels[identity]


def _name_of(layer: Layer) -> str:
    return f"{layer.__module__}.{getattr(layer, '__qualname__', type(layer).__qualname__)}"


def _operators_shape(kind: str, pattern: object) -> Shape:
    if kind in ("keep", "layers"):
        raise ValueError(f"patterns.{kind}: put {kind} above the [patterns] line.")
    if not KIND.fullmatch(kind.upper()):
        raise ValueError(f"patterns.{kind}: a kind is up to 40 ASCII letters, digits and underscores, a letter first.")
    if not isinstance(pattern, str):
        raise ValueError(f"patterns.{kind}: must be a string.")
    if "\b" in pattern:
        raise ValueError(rf"patterns.{kind}: \b in double quotes is a backspace; use single quotes.")
    try:
        compile_quietly(pattern)
    except re2.error as error:
        raise ValueError(f"patterns.{kind}: not valid RE2 ({error.args[0].decode()}).") from error
    return Shape(kind.upper(), pattern)


def _strings(settings: dict[str, Any], key: str) -> list[str]:
    values = settings.get(key, [])
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise ValueError(f"{key}: must be a list of strings.")
    return values


def _import_layer(path: str) -> Layer:
    try:
        layer: Layer = pkgutil.resolve_name(path.strip())
    except (ImportError, AttributeError, ValueError) as error:
        raise ValueError(f"layers: cannot import {path} ({error}).") from error
    if not callable(layer):
        raise ValueError(f"layers: {path} is not a function.")
    return layer
