from argparse import ArgumentParser
from typing import Any

from django.utils import timezone

from reasoning_vault import audit, retention
from reasoning_vault.management.base import VaultCommand, listed


class Command(VaultCommand):
    help = "Remove expired records and carry-over, conversations past CHAT_RETENTION_DAYS, and what holds have let go."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="count, and remove nothing")

    def handle(self, *, dry_run: bool, **options: Any) -> None:
        if dry_run:
            self.stdout.write(f"Would remove {listed(retention.preview(timezone.now()))}.")
        else:
            self.stdout.write(f"Removed {listed(retention.purge(timezone.now(), audit.SHELL))}.")
