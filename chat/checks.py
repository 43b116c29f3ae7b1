from typing import Any

from django.core import checks

from .catalog import get_catalog
from .providers.catalog import CatalogError
from .reasoning import Splitter

HINT = "docs/models.md describes the file."


@checks.register("models_file", deploy=True)
def check_catalog(**kwargs: Any) -> list[checks.CheckMessage]:
    """Only for `serve` and `check --deploy`: a purge or an erasure must work without the providers' keys."""
    try:
        catalog = get_catalog()
    except CatalogError as error:
        return [checks.Error(str(error), hint=HINT, id="chat.E001")]
    errors: list[checks.CheckMessage] = []
    for model in filter(None, map(catalog.get, catalog.names)):
        try:
            Splitter(markers=model.markers, wrappers=model.wrappers)
        except ValueError as error:
            errors.append(
                checks.Error(f"Model {model.name!r}, markers or wrappers: {error}", hint=HINT, id="chat.E002")
            )
    return errors
