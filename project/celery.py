"""The Celery app: `celery -A project.celery worker` and `celery -A project.celery beat`."""

import os
import sys
from typing import Any

from celery import Celery, signals
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "project.settings")

app = Celery("thinkvault")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.beat_scheduler = "celery.beat:Scheduler"  # keeps no file
app.autodiscover_tasks()


def run_everything_once(**kwargs: Any) -> None:
    """Beat would first wait a whole interval, so a daily restart would never verify the audit chain."""
    for entry in settings.CELERY_BEAT_SCHEDULE.values():
        app.send_task(entry["task"])


def require_broker(**kwargs: Any) -> None:
    """A worker of its own on the in-memory broker would run no task, and say nothing."""
    if settings.CELERY_BROKER_URL == settings.EMBEDDED_BROKER:
        sys.exit("thinkvault: set CELERY_BROKER_URL. Without it, `thinkvault serve` runs the tasks itself.")


def keep_our_logging(**kwargs: Any) -> None:
    """Celery adds no handler of its own when this signal has a receiver. Its format prints exceptions' messages."""


signals.beat_init.connect(run_everything_once)
signals.celeryd_init.connect(require_broker)
signals.setup_logging.connect(keep_our_logging)
