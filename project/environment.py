"""Reads settings from the environment and from `.env` files. An error names the variable or line at fault."""

import os
import secrets
import tempfile
import zoneinfo
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from django.core.exceptions import ImproperlyConfigured
from dotenv.parser import parse_stream

T = TypeVar("T")
D = TypeVar("D")

SWITCHES = dict.fromkeys(["1", "true", "yes", "on"], True) | dict.fromkeys(["0", "false", "no", "off"], False)


def load_env_file(path: Path) -> None:
    """Add the file's variables, if it exists. What the environment already has wins."""
    if not path.is_file():
        return
    try:
        with path.open(encoding="utf-8-sig") as file:
            bindings = list(parse_stream(file))
    except UnicodeDecodeError:
        raise ImproperlyConfigured(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    values = {}
    for binding in bindings:
        if binding.error or (binding.key and binding.value is None):
            raise ImproperlyConfigured(f"{path}, line {binding.original.line}: expected NAME=value.")
        if binding.key and binding.value is not None:
            values[binding.key] = values[binding.key.upper()] = binding.value
    for name, value in values.items():
        os.environ.setdefault(name, value)


def read(name: str, parse: Callable[[str], T], default: D) -> T | D:
    """A blank variable counts as unset."""
    if not (text := os.environ.get(name, "").strip()):
        return default
    try:
        return parse(text)
    except (ValueError, ImproperlyConfigured) as error:
        raise ImproperlyConfigured(f"{name}: {error}") from None


def switch(text: str) -> bool:
    if text.lower() not in SWITCHES:
        raise ValueError(f"expected true or false, not {text!r}.")
    return SWITCHES[text.lower()]


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ValueError(f"expected a whole number above zero, not {text!r}.")
    return int(text)


def time_zone(text: str) -> str:
    known = {name.lower(): name for name in zoneinfo.available_timezones()}
    if text.lower() not in known:
        raise ValueError(f"expected a name such as Asia/Shanghai, not {text!r}.")
    return known[text.lower()]


def words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def generated_secret(file: Path) -> str:
    """The secret in `file`, made on first use. Processes that start together agree on one."""
    if not file.exists():
        with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, file)
    return file.read_text().strip()
