"""For those who run the service: is it alive, can it work, and its metrics."""

import logging
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from django.conf import settings
from django.core.cache import cache
from django.db import Error, connection, transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, REGISTRY, CollectorRegistry, Metric, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from chat.api.authentication import bearer_secret
from chat.api.errors import error_response
from chat.errors import ChatError
from chat.reasoning_store import get_store
from chat.schema import is_migrated

from .celery import app

logger = logging.getLogger(__name__)

MIN_FREE_BYTES = 2**20
BROKER_SECONDS = 2


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


def _database() -> None:
    if not is_migrated():
        raise RuntimeError("migrations are pending")
    if connection.vendor == "postgresql":
        _postgres_can_write()
    else:
        _has_room(connection.settings_dict["NAME"])


def _has_room(path: Path) -> None:
    if shutil.disk_usage(path).free < MIN_FREE_BYTES:
        raise RuntimeError("the disk is full")


def _postgres_can_write() -> None:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SHOW transaction_read_only")
        if cursor.fetchone() != ("off",):
            raise RuntimeError("the database is read-only")
        # SQL cannot ask for free space. This spills about 140 kB to a temporary file, which fails on a full disk.
        cursor.execute("SET LOCAL work_mem = '64kB'")
        cursor.execute("SELECT count(*) FROM generate_series(1, 10000)")


def _broker() -> None:
    timeouts = {"socket_timeout": BROKER_SECONDS, "socket_connect_timeout": BROKER_SECONDS}
    with app.connection_for_write(connect_timeout=BROKER_SECONDS, transport_options=timeouts) as broker:
        broker.ensure_connection(max_retries=0)


# Chat needs the first two. Without the others it goes on, so they must not take the server out of rotation.
NEEDED = {"database": _database, "vault": lambda: get_store().check_ready()}
WANTED = {"broker": _broker, "cache": lambda: cache.get("readyz"), "home": lambda: _has_room(settings.HOME)}


def _passes(name: str, check: Callable[[], object]) -> bool:
    try:
        check()
    except Exception:
        logger.warning("not ready", exc_info=True, extra={"fields": {"check": name}})
        return False
    return True


@require_safe
def readyz(request: HttpRequest) -> HttpResponse:
    for name, check in NEEDED.items():  # the first failure is the answer: the next would wait for the same database
        if not _passes(name, check):
            return error_response(request, ChatError(503, "not_ready", f"Failing: {name}."))
    results = dict.fromkeys(NEEDED, "ok")
    results |= {name: "ok" if _passes(name, check) else "failing" for name, check in WANTED.items()}
    return JsonResponse({"status": "degraded" if "failing" in results.values() else "ok", "checks": results})


class Everything:
    def collect(self) -> Iterable[Metric]:
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            yield from MultiProcessCollector(CollectorRegistry()).collect()  # type: ignore[no-untyped-call]
        else:
            yield from REGISTRY.collect()
        try:
            yield from get_store().collect_metrics()
        except Error:  # the counters matter most during an outage
            logger.warning("could not read the vault's metrics", exc_info=True)


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN or not constant_time_compare(bearer_secret(request) or "", settings.METRICS_TOKEN):
        message = "Set METRICS_TOKEN on the server, and send it as `Authorization: Bearer TOKEN`."
        return error_response(request, ChatError(401, "not_authenticated", message))
    return HttpResponse(generate_latest(Everything()), content_type=CONTENT_TYPE_PLAIN_0_0_4)
