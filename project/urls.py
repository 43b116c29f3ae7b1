from django.apps import apps
from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("admin/", admin.site.urls),
    path("", include("chat.api.urls")),
    path("", include("project.pages.urls")),
]
if apps.is_installed("reasoning_vault"):
    urlpatterns.append(path("", include("reasoning_vault.urls")))
