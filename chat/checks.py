from typing import Any

from django.core import checks

from .catalog import get_catalog
from .providers.catalog import CatalogError


@checks.register("models_file", deploy=True)
def check_catalog(**kwargs: Any) -> list[checks.CheckMessage]:
    """Only for `serve` and `check --deploy`: a purge or an erasure must work without the providers' keys."""
    try:
        get_catalog()
    except CatalogError as error:
        return [checks.Error(str(error), hint="docs/models.md describes the file.", id="chat.E001")]
    return []
