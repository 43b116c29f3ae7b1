"""The chat and privacy pages are shells, which their scripts fill from the public API."""

from django.apps import apps
from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache


@never_cache
@login_required
def chat(request: HttpRequest) -> HttpResponse:
    return render(request, "pages/chat.html", {"has_vault": apps.is_installed("reasoning_vault")})


@never_cache
@login_required
def privacy(request: HttpRequest) -> HttpResponse:
    context = {"has_vault": apps.is_installed("reasoning_vault"), "retention_days": settings.CHAT_RETENTION_DAYS}
    return render(request, "pages/privacy.html", context)
