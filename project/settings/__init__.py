"""Settings, by subject. Each comes from the environment or a `.env` file; docs/configuration.md lists them."""

from .core import *  # noqa: F403
from .vault import *  # noqa: F403
from .web import *  # noqa: F403
