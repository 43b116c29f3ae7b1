"""`thinkvault COMMAND` is `manage.py COMMAND`, usable from any folder."""

import os
import sys

HELP = """\
usage: thinkvault COMMAND [options]

  serve        Migrate and serve
  createkey    Print a new API key for a user
  probe        Ask a model one question and report how it marks reasoning
  usage        Report tokens and cost
  grant        Give a user a vault role
  revoke       Take a vault role away
  policy       Create or change a retention policy
  purge        Remove what has expired
  verifyaudit  Check the audit chain
  rotatekey    Add a vault key and rewrap the records
  erase        Erase a user's data and print the receipt
  redact       Preview redaction, from standard input

`thinkvault COMMAND --help` explains one, and `thinkvault help` lists Django's as well."""


def main() -> None:
    # Answered before Django loads, so that asking is instant and creates no home folder.
    if sys.argv[1:] in ([], ["-h"], ["--help"]):
        print(HELP)
        return

    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    os.umask(0o077)  # the database and everything beside it is private
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "project.settings")
    try:
        __import__(os.environ["DJANGO_SETTINGS_MODULE"])
        execute_from_command_line(sys.argv)
    except ImproperlyConfigured as error:
        sys.exit(f"thinkvault: {error}")
