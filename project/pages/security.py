"""Where people change their password and set up or remove their authenticator."""

from base64 import b32encode
from textwrap import wrap
from typing import cast

import django_otp
import segno
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django_otp.plugins.otp_totp.models import TOTPDevice, default_key

from .forms import EnrolForm, PasswordChangeForm, UnenrolForm, authenticator_of

OFFERED_KEY = "offered_totp_key"


@never_cache
@login_required
def overview(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = PasswordChangeForm(user, request.POST or None, request=request)
    if not form.is_valid():
        return render(request, "pages/security.html", {"form": form, "device": authenticator_of(user)})
    update_session_auth_hash(request, form.save())
    messages.success(request, _("Your password is changed. Your other browsers are logged out."))
    return redirect("security")


@never_cache
@login_required
def enrol(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if authenticator_of(user):
        return redirect("security")
    # The key on offer belongs to this session, so that no other browser can have seen it.
    device = TOTPDevice(user=user, name="authenticator", key=request.session.setdefault(OFFERED_KEY, default_key()))
    form = EnrolForm(request.POST or None, request=request, device=device)
    if not form.is_valid():
        qr_code = segno.make_qr(device.config_url).svg_data_uri(scale=4, light="white")
        key = " ".join(wrap(b32encode(device.bin_key).decode(), 4))
        return render(request, "pages/enrol.html", {"form": form, "qr_code": qr_code, "key": key})
    with transaction.atomic():
        # The same password under a new salt ends every session that began without the second factor.
        user.set_password(form.cleaned_data["old_password"])
        user.save(update_fields=["password"])
        TOTPDevice.objects.filter(user=user).delete()  # a form that was sent twice leaves one device
        device.save()
    del request.session[OFFERED_KEY]
    update_session_auth_hash(request, user)
    django_otp.login(request, device)
    messages.success(request, _("Two-step login is on. Your other browsers are logged out."))
    return redirect("security")


@never_cache
@login_required
def unenrol(request: HttpRequest) -> HttpResponse:
    if not (device := authenticator_of(cast(User, request.user))):
        return redirect("security")
    form = UnenrolForm(request.POST or None, request=request, device=device)
    if not form.is_valid():
        return render(request, "pages/unenrol.html", {"form": form})
    device.delete()
    messages.success(request, _("Two-step login is off."))
    return redirect("security")
