"""A PostgreSQL and a Redis of our own on loopback, and the production layout around them.

`python -m tests.production.servers COMMAND...` runs a command with TEST_DATABASE_URL naming a throwaway PostgreSQL.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import psycopg
import redis

from tests.harness import Service, eventually, free_port, running

CELERY = [sys.executable, "-m", "celery", "--app", "project.celery"]
METRICS_TOKEN = "metrics-token-for-the-tests"


class NotInstalledError(Exception):
    pass


def program(name):
    # Debian keeps PostgreSQL's server programs, and nginx, off a user's PATH.
    folders = [os.environ["PATH"], *sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin"))), "/usr/sbin"]
    if not (found := shutil.which(name, path=os.pathsep.join(folders))):
        raise NotInstalledError(f"{name} is not installed")
    return found


class Server:
    """Keeps its port and its data between `stop()` and `start()`."""

    user = None

    def __init__(self, parent=None):
        self.parent, self.port = parent, free_port()

    def __enter__(self):
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="thinkvault-", dir=self.parent)))
            self.log = stack.enter_context(tempfile.TemporaryFile())
            if self.user:
                shutil.chown(self.folder, self.user)
            self.prepare()
            self.process = self.spawn(self.command())
            stack.callback(self.stop)
            self.wait_until_up()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._cleanup.close()

    def prepare(self):
        pass

    def spawn(self, command):
        return subprocess.Popen(command, cwd=self.folder, user=self.user, stdout=self.log, stderr=self.log)

    def logged(self):
        self.log.seek(0)
        return self.log.read().decode(errors="replace")

    def start(self):
        self.process = self.spawn(self.command())
        self.wait_until_up()

    def wait_until_up(self):
        def is_up():
            assert self.process.poll() is None, self.logged()
            with suppress(psycopg.OperationalError, redis.ConnectionError):
                return self.ping()

        eventually(is_up, 60)

    def stop(self, how=signal.SIGINT):
        """To PostgreSQL, SIGINT is a fast shutdown and SIGQUIT a crash."""
        self.process.send_signal(how)
        self.process.wait(60)


class Postgres(Server):
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    @property
    def url(self):
        return f"postgres://thinkvault@127.0.0.1:{self.port}/postgres"

    def prepare(self):
        options = ["--auth=trust", "--username=thinkvault", "--encoding=UTF8", "--no-locale", "--no-sync"]
        assert self.spawn([program("initdb"), *options, "data"]).wait() == 0, self.logged()

    def command(self):
        return [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]

    def ping(self):
        return self.rows("SELECT 1")

    def rows(self, statement, *parameters):
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def value(self, statement, *parameters):
        return self.rows(statement, *parameters)[0][0]

    def client_connections(self):
        others = "backend_type = 'client backend' AND pid != pg_backend_pid()"
        return self.value(f"SELECT count(*) FROM pg_stat_activity WHERE {others}")


class Redis(Server):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"

    def command(self):
        return [program("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]

    def ping(self):
        with redis.Redis.from_url(self.url) as client:
            return client.ping()


@dataclass
class Layout:
    service: Service
    postgres: Postgres
    redis: Redis
    worker: subprocess.Popen
    beat: subprocess.Popen

    def processes(self):
        """By the part that they play."""
        roots = {"web": self.service.process, "worker": self.worker, "beat": self.beat}
        parents = {name: psutil.Process(root.pid) for name, root in roots.items()}
        return {name: [parent, *parent.children(recursive=True)] for name, parent in parents.items()}


@contextmanager
def background(service, command):
    process = service.spawn(command)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def layout(folder, models=None, **env):
    """Two web processes, a Celery worker and beat, on PostgreSQL and Redis."""
    with Postgres() as postgres, Redis() as broker:
        env = {
            "DATABASE_URL": postgres.url,
            "CELERY_BROKER_URL": f"{broker.url}/0",
            "CACHE_URL": f"{broker.url}/1",
            "METRICS_TOKEN": METRICS_TOKEN,
        } | env
        with (
            running(folder, models, ["--workers", "2"], **env) as service,
            background(service, [*CELERY, "worker", "--concurrency", "1"]) as worker,
            background(service, [*CELERY, "beat"]) as beat,
        ):
            yield Layout(service, postgres, broker, worker, beat)


if __name__ == "__main__":
    with Postgres() as server:
        status = subprocess.call(sys.argv[1:], env=os.environ | {"TEST_DATABASE_URL": server.url})
    sys.exit(status)
