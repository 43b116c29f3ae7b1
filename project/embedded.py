"""Celery's worker and beat as two threads of the server, for when there is no broker.

They must be threads: the in-memory broker exists only inside one process.
"""

import threading

from celery import beat

from .celery import app


def start() -> None:
    threading.Thread(target=_run, name="celery-beat", daemon=True).start()


def _run() -> None:
    app.loader.import_default_modules()
    worker = app.WorkController(
        pool_cls="solo", concurrency=1, without_heartbeat=True, without_mingle=True, without_gossip=True
    )
    threading.Thread(target=worker.start, name="celery-worker", daemon=True).start()
    beat.Service(app, scheduler_cls=app.conf.beat_scheduler).start()
