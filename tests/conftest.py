from contextlib import ExitStack

import pytest

from tests.harness import Upstream, running


@pytest.fixture(scope="session")
def upstream():
    with Upstream() as server:
        yield server
        server.shutdown()


@pytest.fixture
def start_service(tmp_path_factory):
    """Starts a server for this test alone: `start_service(models, options, **environment)`."""
    with ExitStack() as stack:
        yield lambda *args, **env: stack.enter_context(running(tmp_path_factory.mktemp("service"), *args, **env))
