from celery import shared_task
from django.utils import timezone

from .models import Replay


@shared_task  # type: ignore[untyped-decorator]
def tidy() -> None:
    Replay.objects.filter(expires_at__lt=timezone.now()).delete()
