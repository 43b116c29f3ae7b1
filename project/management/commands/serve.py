import os
import resource
import socket
import tempfile
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from uvicorn.supervisors import Multiprocess

from chat.reasoning_store import get_store
from project import embedded, first_start
from project.environment import positive

GRACE_SECONDS = 10  # for open streams to finish at shutdown; after that they are stopped and saved


class Command(BaseCommand):
    help = "Migrate and serve. Without CELERY_BROKER_URL, also run the Celery worker and beat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
        parser.add_argument("--workers", type=positive, default=1, help="web processes; default: %(default)s")

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        self.check(tags=["models_file"], include_deployment_checks=True)
        listener = self.listen(host, port)  # first, so that a taken port does not use up the welcome
        shown_host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        url = f"http://{shown_host}:{listener.getsockname()[1]}"
        self.prepare(url)
        if settings.CELERY_BROKER_URL == settings.EMBEDDED_BROKER:
            embedded.start()
        config = uvicorn.Config(
            "project.asgi:application",
            workers=workers,
            lifespan="on",
            ws="none",
            log_config=None,
            access_log=False,  # a query string can hold what a user searched for
            server_header=False,
            timeout_keep_alive=75,  # longer than a proxy's, so that it is never we who close first
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        self.stdout.write(f"Serving on {url} with data in {settings.HOME}. Ctrl-C stops it.")
        self.stdout.flush()
        with suppress(KeyboardInterrupt):
            if workers == 1:
                uvicorn.Server(config).run([listener])
                return
            with tempfile.TemporaryDirectory(prefix="thinkvault-metrics-") as folder:
                os.environ.setdefault("PROMETHEUS_MULTIPROC_DIR", folder)
                Multiprocess(config, sockets=[listener]).run()

    def listen(self, host: str, port: int) -> socket.socket:
        # A stream takes two descriptors, and the usual allowance is 1,024.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65536)), hard))
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            return socket.create_server((host, port), family=family, backlog=2048)
        except (OSError, OverflowError) as error:
            raise CommandError(f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port.") from None

    def prepare(self, url: str) -> None:
        try:
            call_command("migrate", verbosity=0, skip_checks=True)
        except OperationalError as error:
            raise CommandError(f"Cannot use the database: {error}") from None
        self.check(tags=["vault"], include_deployment_checks=True)
        get_store().check_ready()
        if welcome := first_start.welcome(url):
            self.stdout.write(welcome + "\n")
        connection.close()
