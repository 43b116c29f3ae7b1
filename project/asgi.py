"""The ASGI application: static files straight from the installed apps, then the dispatcher."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "project.settings")
django.setup(set_prefix=False)

from project.dispatch import Dispatcher  # noqa: E402
from project.static_files import with_static_files  # noqa: E402

application = with_static_files(Dispatcher())
