"""The admin has no login or password form of its own: both would go round the throttle and the second factor."""

from typing import Any

from django.contrib import admin
from django.contrib.admin import apps
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme


class AdminSite(admin.AdminSite):
    site_header = site_title = "Thinkvault"
    enable_nav_sidebar = False  # the lists of records and events need the width

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        if not request.user.is_authenticated:
            return redirect(reverse("login", query={"next": request.get_full_path()}))
        if not self.has_permission(request):
            raise PermissionDenied
        target = request.GET.get("next", "")
        is_local = target.startswith("/") and url_has_allowed_host_and_scheme(target, allowed_hosts=None)
        return redirect(target if is_local else "admin:index")

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("security")

    def get_urls(self) -> list[Any]:
        # "View on site" would look up any model's rows for any staff member, and nothing here has such a page.
        return [url for url in super().get_urls() if getattr(url, "name", "") != "view_on_site"]


class AdminConfig(apps.AdminConfig):
    default_site = "project.admin_site.AdminSite"
