"""The models that the operator configured, read once per process."""

import os
from functools import cache

from django.conf import settings

from .providers.catalog import Catalog


@cache
def get_catalog() -> Catalog:
    return Catalog.load(str(settings.THINKVAULT_MODELS) if settings.THINKVAULT_MODELS else None, os.environ)
