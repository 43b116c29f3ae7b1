from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from chat.errors import ChatError


class DataCommand(BaseCommand):
    """Needs a migrated database. A refusal becomes a message and a non-zero exit."""

    def execute(self, *args: Any, **options: Any) -> Any:
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            raise CommandError("The database is not set up. Run `thinkvault serve` or `thinkvault migrate` first.")
        try:
            return super().execute(*args, **options)
        except ChatError as error:
            raise CommandError(error.message) from None
