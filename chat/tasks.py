from celery import shared_task
from django.utils import timezone

from . import deletion


@shared_task  # type: ignore[untyped-decorator]
def tidy() -> None:
    deletion.tidy(timezone.now())
