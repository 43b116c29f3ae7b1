"""The admin has no login or password form of its own, and no page about anyone's second factor."""

from django.contrib import admin
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.generic import RedirectView
from django_otp.plugins.otp_totp.models import TOTPDevice


@login_required
def admin_login(request: HttpRequest) -> HttpResponse:
    if not admin.site.has_permission(request):
        raise PermissionDenied
    target = request.GET.get("next", "")
    is_local = target.startswith("/") and url_has_allowed_host_and_scheme(target, allowed_hosts=None)
    return redirect(target if is_local else "admin:index")


admin.site.login = admin_login  # type: ignore[method-assign,assignment]
admin.site.password_change = RedirectView.as_view(pattern_name="security")  # type: ignore[method-assign,assignment]
admin.site.site_header = admin.site.site_title = "Thinkvault"
admin.site.enable_nav_sidebar = False  # the lists of records and events need the width
admin.site.unregister(TOTPDevice)
