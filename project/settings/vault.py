"""The reasoning vault. With THINKVAULT_VAULT=off the app is left out and nothing is ever kept."""

from project.environment import path, read, switch

from .core import INSTALLED_APPS

VAULT_REDACTION = read("VAULT_REDACTION", path, "")

if read("THINKVAULT_VAULT", switch, True):
    INSTALLED_APPS.append("reasoning_vault")
