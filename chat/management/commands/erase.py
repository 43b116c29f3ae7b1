from argparse import ArgumentParser
from typing import Any

import msgspec

from chat.deletion import erase_user
from chat.management.base import DataCommand
from chat.users import find_user


class Command(DataCommand):
    help = "Erase a user's history, records and carry-over, and print the receipt. The account stays."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("user")
        parser.add_argument("--reason", default="", help="for the audit log")

    def handle(self, *, user: str, reason: str, **options: Any) -> None:
        receipt = erase_user(find_user(user), by=None, reason=reason)
        self.stdout.write(msgspec.json.format(msgspec.json.encode(receipt)).decode())
