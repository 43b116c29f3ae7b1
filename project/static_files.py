"""Serves static files where they are installed, so that there is no collectstatic step."""

import secrets
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from servestatic import ServeStaticASGI

from .dispatch import Receive, Scope, Send

MAX_AGE_SECONDS = 300


def with_static_files(application: Any) -> Any:
    files = ServeStaticASGI(application, max_age=MAX_AGE_SECONDS, allow_all_origins=False)
    for app in reversed(list(apps.get_app_configs())):  # the first app wins, as in Django's finders
        if (folder := Path(app.path, "static")).is_dir():
            files.add_files(folder, prefix=settings.STATIC_URL)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] not in files.files:
            await application(scope, receive, send)
            return

        async def send_with_headers(message: dict[str, Any]) -> None:
            if message["type"] == "http.response.start":
                ours = [(b"x-content-type-options", b"nosniff"), (b"x-request-id", secrets.token_hex(12).encode())]
                message["headers"] = [*message["headers"], *ours]
            await send(message)

        await files(scope, receive, send_with_headers)

    return serve
