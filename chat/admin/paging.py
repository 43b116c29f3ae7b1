from functools import cached_property
from typing import Any

from django.core.paginator import Paginator


class CappedPaginator(Paginator[Any]):
    """Counting a million rows takes longer than the rest of the page. Filters reach what paging does not."""

    most_rows = 2000

    @cached_property
    def count(self) -> int:
        rows: Any = self.object_list
        return int(rows.order_by().values("pk")[: self.most_rows].count())
