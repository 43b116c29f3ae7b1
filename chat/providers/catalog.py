"""The models that clients may ask for: those in models.toml, and `provider/model` for each key that is set."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Self, get_args

import msgspec
from msgspec import Meta
from yarl import URL

from .model import IDLE_TIMEOUT, RETRIES, Marker, Model, Price, Reasoning
from .presets import EFFORTS, PRESETS, SUGGESTED_MODELS, Preset, Protocol
from .prompt import Effort

__all__ = ["Catalog", "CatalogError", "Model", "Price"]

MAX_NAME = 200
DEMO = Model(name="demo", model="demo", provider="demo", protocol="demo", separates_reasoning=True)

CHOICES: Mapping[str, Iterable[str]] = {
    "provider": PRESETS,
    "protocol": get_args(Protocol),
    "reasoning": get_args(Reasoning),
    "reasoning_effort": EFFORTS,
}
# These protocols put the model's name in the URL, so a client gets no character that means something there.
CHOSEN_NAMES = {"gemini": re.compile(r"\w[\w.-]*", re.ASCII), "bedrock": re.compile(r"\w[\w.:-]*", re.ASCII)}
CHOSEN_NAME = re.compile(r"[\w@~][\w.:@+/-]*", re.ASCII)
VARIABLE_NAME = re.compile(r"[A-Z_][A-Z0-9_]*|[a-z_]+")
HEADER_NAME = re.compile(r"[A-Za-z0-9_-]+")
REGION = re.compile(r"[a-z]{2,4}(?:-[a-z]+)+-\d")


class CatalogError(Exception):
    """The configuration is wrong. The message says where, and never holds a key."""


class PriceEntry(msgspec.Struct, forbid_unknown_fields=True):
    input: Decimal
    output: Decimal
    cached_input: Decimal | None = None
    cache_write: Decimal | None = None


class Entry(msgspec.Struct, kw_only=True):
    """One [models.NAME] table."""

    provider: str = ""
    protocol: Protocol | None = None
    base_url: str = ""
    model: str = ""
    api_key_env: str | None = None
    reasoning: Reasoning = "auto"
    # Put no Meta on these: msgspec 0.23 corrupts memory when a constrained str shares a union with a tuple.
    markers: tuple[Marker, ...] = ()
    wrappers: tuple[Marker, ...] = ()
    fallbacks: tuple[str, ...] = ()
    retries: Annotated[int, Meta(ge=0, le=10)] = RETRIES
    idle_timeout: Annotated[float, Meta(gt=0, le=3600)] = IDLE_TIMEOUT
    price: PriceEntry | None = None
    max_tokens: Annotated[int, Meta(gt=0)] | None = None
    reasoning_effort: Effort | None = None
    extra_body: dict[str, Any] = {}
    headers: dict[str, str] = {}
    proxy: str = ""
    region: str = ""
    cumulative: bool = False


class Catalog:
    def __init__(self, models: Iterable[Model] = (), environ: Mapping[str, str] | None = None) -> None:
        self._models = {model.name: model for model in models} or {DEMO.name: DEMO}
        self._environ = dict(environ or {})
        self.names = list(self._models)
        if self._models.get(DEMO.name) is DEMO:  # it stays the default: a key in the environment is no order to spend
            self.names += filter(self._chosen_by_client, SUGGESTED_MODELS)
        self.default = self.names[0]

    def __repr__(self) -> str:
        return f"<Catalog {self.names}>"

    @classmethod
    def load(cls, path: str | None, environ: Mapping[str, str]) -> Self:
        if not path:
            return cls(environ=environ)
        try:
            return cls._parse(tomllib.loads(Path(path).expanduser().read_text(encoding="utf-8-sig")), environ)
        except OSError as error:
            raise CatalogError(f"{path}: cannot be read: {error.strerror}") from None
        except UnicodeError:
            raise CatalogError(f"{path}: is not UTF-8 text; save it as UTF-8") from None
        except tomllib.TOMLDecodeError as error:
            raise CatalogError(f"{path}: is not valid TOML: {error}") from None
        except CatalogError as error:
            raise CatalogError(f"{path}: {error}") from None

    @classmethod
    def _parse(cls, document: dict[str, Any], environ: Mapping[str, str]) -> Self:
        _refuse_unknown(document, ("default", "models"))
        tables = document.get("models", {})
        if not isinstance(tables, dict):
            raise CatalogError("models: write each model as a [models.NAME] table")
        models: dict[str, Model] = {}
        for written, table in tables.items():
            name = written.strip()
            try:
                if name in models or not (0 < len(name) <= MAX_NAME and name.isprintable()):
                    raise CatalogError(f"a name must be unique, printable and 1 to {MAX_NAME} characters long")
                models[name] = _resolve(name, _read_entry(table), environ)
            except CatalogError as error:
                raise CatalogError(f"model {name!r}: {error}") from None

        catalog = cls(models.values(), environ)
        for model in models.values():
            for fallback in model.fallbacks:
                if fallback == model.name:
                    raise CatalogError(f"model {model.name!r}: fallbacks: a model cannot fall back to itself")
                catalog._require(fallback, f"model {model.name!r}: fallbacks")
        catalog.default = catalog._require(str(document.get("default", catalog.default)).strip(), "default")
        return catalog

    def _require(self, name: str, where: str) -> str:
        if self.get(name) is None:
            raise CatalogError(
                f"{where}: {name!r} is neither a model in this file nor a provider/model whose key is set"
                + _suggestion(name, self.names)
            )
        return name

    def get(self, name: str) -> Model | None:
        return self._models.get(name) or self._chosen_by_client(name)

    def _chosen_by_client(self, name: str) -> Model | None:
        provider, _, model = name.partition("/")
        preset = PRESETS.get(provider)
        if not preset or not preset.base_url or len(name) > MAX_NAME or not _usual_variable(preset, self._environ):
            return None
        if not CHOSEN_NAMES.get(preset.protocol, CHOSEN_NAME).fullmatch(model):
            return None
        try:
            return _resolve(name, Entry(provider=provider, model=model), self._environ, configured=False)
        except CatalogError:
            return None


def _suggestion(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


def _refuse_unknown(table: dict[str, Any], known: tuple[str, ...]) -> None:
    for key, value in table.items():
        if key not in known:
            dotted = isinstance(value, dict) and key[:1].isdigit()
            hint = '; a name with a dot needs quotes, as in [models."gpt-5.5"]' if dotted else _suggestion(key, known)
            raise CatalogError(f"{key}: unknown key{hint}")


def _read_entry(table: object) -> Entry:
    if not isinstance(table, dict):
        raise CatalogError("write each model as a [models.NAME] table")
    _refuse_unknown(table, Entry.__struct_fields__)
    values = {key: value.strip() if isinstance(value, str) else value for key, value in table.items()}
    for key in CHOICES.keys() & values.keys():
        values[key] = choice = str(values[key]).lower()
        if choice not in CHOICES[key]:
            raise CatalogError(f"{key}: {choice!r} is not one of {', '.join(CHOICES[key])}")
    try:
        return msgspec.convert(values, Entry)
    except msgspec.ValidationError as error:
        problem, _, key = str(error).partition(" - at `$.")
        raise CatalogError(f"{key.rstrip('`')}: {problem}") from None


def _resolve(name: str, entry: Entry, environ: Mapping[str, str], *, configured: bool = True) -> Model:
    preset = PRESETS.get(entry.provider) or (PRESETS["bedrock"] if entry.protocol == "bedrock" else Preset())
    protocol = entry.protocol or preset.protocol
    region = _region(entry, environ) if preset.protocol == "bedrock" or protocol == "bedrock" else ""
    usual_url = preset.base_url.format(region=region) + (preset.compatible_path if "openai" in protocol else "")
    return Model(
        name=name,
        model=entry.model or name,
        provider=entry.provider,
        protocol=protocol,
        base_url="" if protocol == "demo" else _url("base_url", entry.base_url or usual_url),
        api_key=_api_key(entry, preset, environ, optional=protocol == "bedrock"),
        configured=configured,
        reasoning=entry.reasoning,
        separates_reasoning=preset.separates_reasoning,
        relocated=bool(entry.base_url) and URL(entry.base_url).host != URL(usual_url).host,
        markers=_markers("markers", entry.markers),
        wrappers=_markers("wrappers", entry.wrappers),
        fallbacks=tuple(dict.fromkeys(fallback.strip() for fallback in entry.fallbacks)),
        retries=entry.retries,
        idle_timeout=entry.idle_timeout,
        price=_price(entry.price) if entry.price else None,
        price_provider=preset.price_provider,
        max_tokens=entry.max_tokens,
        reasoning_effort=entry.reasoning_effort,
        extra_body=_extra_body(entry.extra_body),
        headers=_headers(entry.headers),
        proxy=_url("proxy", entry.proxy) if entry.proxy else None,
        region=region,
        cumulative=entry.cumulative,
        dialect=preset.dialect,
    )


def _url(key: str, text: str) -> str:
    if not text:
        raise CatalogError(f"{key}: is missing; give it, or a provider that has one")
    try:
        url = URL(text)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host or " " in text:
        raise CatalogError(f"{key}: must be a URL that starts with http:// or https://")
    if key == "base_url" and (url.user or url.password):
        raise CatalogError(f"{key}: must not hold a user or password; use api_key_env or headers")
    return text.rstrip("/")


def _region(entry: Entry, environ: Mapping[str, str]) -> str:
    in_url = REGION.search(entry.base_url)
    named = entry.region or (in_url and in_url[0]) or environ.get("AWS_REGION") or environ.get("AWS_DEFAULT_REGION")
    region = (named or "us-east-1").strip().lower()
    if not REGION.fullmatch(region):
        raise CatalogError(f"region: {region!r} is not an AWS region, such as 'us-east-1'")
    return region


def _usual_variable(preset: Preset, environ: Mapping[str, str]) -> str:
    return next((variable for variable in preset.key_variables if environ.get(variable, "").strip()), "")


def _api_key(entry: Entry, preset: Preset, environ: Mapping[str, str], *, optional: bool) -> str:
    variable = entry.api_key_env
    if variable is None:
        variable = _usual_variable(preset, environ) or ("" if optional else next(iter(preset.key_variables), ""))
    if not variable:
        return ""
    key = environ.get(variable, "").strip()
    if not key and not VARIABLE_NAME.fullmatch(variable):
        raise CatalogError("api_key_env: must name an environment variable that is set, not hold the key itself")
    if not key:
        raise CatalogError(f"api_key_env: the environment variable {variable} is not set")
    if not (key.isascii() and key.isprintable()):
        raise CatalogError(f"api_key_env: the key in {variable} has a line break or a character outside ASCII")
    return key


def _markers(key: str, markers: tuple[Marker, ...]) -> tuple[Marker, ...]:
    tidy = tuple(marker.strip().strip("<>") if isinstance(marker, str) else marker for marker in markers)
    for marker in tidy:
        if not (re.fullmatch(r"[^\s<>/]+", marker) if isinstance(marker, str) else all(map(str.strip, marker))):
            raise CatalogError(f"{key}: {marker!r} is neither a tag's name nor an [opener, closer] pair")
    return tidy


def _price(entry: PriceEntry) -> Price:
    amounts = [entry.input if amount is None else amount for amount in msgspec.structs.astuple(entry)]
    if not all(amount.is_finite() and amount >= 0 for amount in amounts):
        raise CatalogError("price: amounts are dollars per million tokens, zero or more")
    return Price(*amounts)


def _extra_body(fields: dict[str, Any]) -> dict[str, Any]:
    if "n" in fields:
        raise CatalogError("extra_body: only a request can set n, or its choices would run together")
    return fields


def _headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not HEADER_NAME.fullmatch(name) or not value.isprintable():
            raise CatalogError(f"headers: {name!r} is not a valid header, or its value has a line break")
    return {name.lower(): value.strip() for name, value in headers.items()}
