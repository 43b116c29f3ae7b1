from django.apps import apps
from django.contrib import admin
from django.urls import include, path

from . import error_pages, health

urlpatterns = [
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("metrics", health.metrics),
    path("admin/", admin.site.urls),
    path("", include("chat.api.urls")),
    path("", include("project.pages.urls")),
]
if apps.is_installed("reasoning_vault"):
    urlpatterns.append(path("", include("reasoning_vault.urls")))

handler400 = error_pages.bad_request
handler404 = error_pages.not_found
handler500 = error_pages.server_error
