from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import connection

from chat.errors import ChatError
from reasoning_vault.models import Policy


class VaultCommand(BaseCommand):
    """A refusal becomes a message and a non-zero exit."""

    def execute(self, *args: Any, **options: Any) -> Any:
        if Policy._meta.db_table not in connection.introspection.table_names():
            raise CommandError("The database has no vault yet. Run `thinkvault serve` or `thinkvault migrate` first.")
        try:
            return super().execute(*args, **options)
        except ChatError as error:
            raise CommandError(error.message) from None
