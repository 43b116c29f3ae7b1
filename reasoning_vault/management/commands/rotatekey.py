from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from chat.management.base import DataCommand
from reasoning_vault import keyring, keys, rotation
from reasoning_vault.models import KeyVersion


class Command(DataCommand):
    help = "Add a vault key and rewrap the records with it, while the service runs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        step = parser.add_mutually_exclusive_group()
        step.add_argument("--resume", action="store_true", help="add no key; finish an interrupted rewrap")
        step.add_argument("--destroy", type=int, metavar="VERSION", help="destroy an old key that nothing needs")
        step.add_argument("--list", action="store_true", help="show the keys, and change nothing")

    def handle(self, *, resume: bool, destroy: int | None, **options: Any) -> None:
        if destroy is not None:
            rotation.destroy_key(destroy)
        elif not options["list"]:
            if not resume:
                self.stdout.write(f"Added key {rotation.add_key()}. Back the keyring up.")
            counts = rotation.rewrap()
            self.stdout.write(f"Rows rewrapped: {counts['rewrapped']}.")
            if counts["broken"]:
                raise CommandError(f"Rows that do not open, and keep their old key until purged: {counts['broken']}.")
        self.show_keys()

    def show_keys(self) -> None:
        current, _ = keys.current_key()
        for key in KeyVersion.objects.exclude(version=keyring.AUDIT).order_by("version"):
            if key.destroyed_at:
                state = f"destroyed on {key.destroyed_at:%Y-%m-%d}"
            elif key.version == current:
                state = "current"
            else:
                state = "still needed" if keys.rows_under(key.version) else f"unused; --destroy {key.version} ends it"
            self.stdout.write(f"{key}: {state}")
