import os

import pytest

from tests.production.servers import NotInstalledError


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    """A test whose fixtures need a server that is not installed is skipped, except in CI."""
    try:
        return (yield)
    except NotInstalledError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
