import json
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from reasoning_vault.redaction import Redactor


class Command(BaseCommand):
    help = "Redact standard input as the vault would, and print the result. Nothing is stored."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--jsonl", action="store_true", help='Read a {"text": ...} object a line, and print one for each.'
        )

    def handle(self, *args: Any, jsonl: bool, **options: Any) -> None:
        try:
            redactor = Redactor.from_file(settings.VAULT_REDACTION) if settings.VAULT_REDACTION else Redactor()
            text = sys.stdin.buffer.read().decode("utf-8-sig")
        except UnicodeDecodeError:
            raise CommandError("The input is not UTF-8.") from None
        except ValueError as error:
            raise CommandError(error) from error
        if not jsonl:
            self.stdout.write(redactor.redact([text]).texts[0], ending="")
            return
        # Every line is checked first, so that a fault leaves no half-written output.
        originals = [text_of(line, number) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        for original in originals:
            redaction = redactor.redact([original])
            line = json.dumps({"text": redaction.texts[0], "counts": redaction.counts}, ensure_ascii=False)
            self.stdout.write(line.encode(errors="backslashreplace").decode())  # JSON can hold lone surrogates.


def text_of(line: str, number: int) -> str:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        raise CommandError(f"Line {number} is not JSON.") from None
    if not isinstance(row, dict) or not isinstance(text := row.get("text"), str):
        raise CommandError(f'Line {number} is not an object with a string under "text".')
    return text
