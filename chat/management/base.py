from typing import Any

from django.core.management.base import BaseCommand, CommandError

from chat.errors import ChatError
from chat.schema import is_migrated


class DataCommand(BaseCommand):
    """Needs a migrated database. A refusal becomes a message and a non-zero exit."""

    def execute(self, *args: Any, **options: Any) -> Any:
        if not is_migrated():
            raise CommandError("The database is not set up. Run `thinkvault serve` or `thinkvault migrate` first.")
        try:
            return super().execute(*args, **options)
        except ChatError as error:
            raise CommandError(error.message) from None
