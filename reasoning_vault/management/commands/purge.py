from argparse import ArgumentParser
from typing import Any

from django.utils import timezone

from chat import compaction
from chat.management.base import DataCommand
from reasoning_vault import audit, retention


class Command(DataCommand):
    help = "Remove expired records and carry-over, conversations past CHAT_RETENTION_DAYS, and what holds have let go."

    def add_arguments(self, parser: ArgumentParser) -> None:
        mode = parser.add_mutually_exclusive_group()
        mode.add_argument("--dry-run", action="store_true", help="count, and remove nothing")
        mode.add_argument("--compact", action="store_true", help="then rewrite SQLite's file; chat waits meanwhile")

    def handle(self, *, dry_run: bool, compact: bool, **options: Any) -> None:
        if dry_run:
            verb, counts = "Would remove", retention.preview(timezone.now())
        else:
            verb, counts = "Removed", retention.purge(timezone.now(), audit.SHELL)
        if compact:
            compaction.compact()
        self.stdout.write(f"{verb} {audit.in_words(counts) or 'nothing'}.")
