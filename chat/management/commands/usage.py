import json
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from chat.management.base import DataCommand
from chat.usage import reports


class Command(DataCommand):
    help = "Report everyone's tokens and cost."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--group-by", default="day", help=f"any of {', '.join(reports.COLUMNS)}, with commas between"
        )
        parser.add_argument("--from", metavar="YYYY-MM-DD", help="the first day")
        parser.add_argument("--to", metavar="YYYY-MM-DD", help="the last day")
        parser.add_argument("--format", type=str.lower, choices=["json", "csv"], default="json")

    def handle(self, *args: Any, **options: Any) -> None:
        query = reports.Query(data={name: value for name, value in options.items() if value is not None})
        if not query.is_valid():
            raise CommandError(" ".join(f"--{name.replace('_', '-')}: {why[0]}" for name, why in query.errors.items()))
        wanted = query.validated_data
        rows = reports.report(reports.between(wanted.get("from"), wanted.get("to")), wanted["group_by"])
        if wanted["format"] == "csv":
            self.stdout.write(reports.as_csv(rows, wanted["group_by"]))
        else:
            self.stdout.write(json.dumps({"results": rows}, indent=2, ensure_ascii=False, default=float))
