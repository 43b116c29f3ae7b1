"""The one way in. Someone with an authenticator is not logged in until they have given its code too."""

import time
from typing import Any

import django_otp
from django.contrib import auth
from django.contrib.auth import views as auth_views
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache

from .forms import CodeForm, LoginForm, authenticator_of

PENDING = "pending_login"
SECONDS_FOR_CODE = 300


class LoginView(auth_views.LoginView):
    form_class = LoginForm
    template_name = "pages/login.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        accounts = User.objects.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exclude(password="")
        return super().get_context_data(first_run=not accounts.exists(), **kwargs)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        self.request.session.clear_expired()  # Django never removes old sessions by itself
        user = form.get_user()
        if authenticator_of(user) is None:
            return super().form_valid(form)
        self.request.session.cycle_key()
        self.request.session[PENDING] = {
            "user": user.pk,
            "hash": user.get_session_auth_hash(),
            "backend": user.backend,
            "until": time.time() + SECONDS_FOR_CODE,
            "next": self.get_success_url(),
        }
        return redirect("login-code")


def pending_user(request: HttpRequest) -> User | None:
    """Who gave the right password a moment ago, if it is still their password."""
    pending = request.session.get(PENDING)
    if not pending or pending["until"] < time.time():
        return None
    user = User.objects.filter(pk=pending["user"], is_active=True).first()
    return user if user and constant_time_compare(user.get_session_auth_hash(), pending["hash"]) else None


@never_cache
def login_code(request: HttpRequest) -> HttpResponse:
    if not (user := pending_user(request)) or not (device := authenticator_of(user)):
        return redirect("login")
    form = CodeForm(request.POST or None, request=request, device=device)
    if not form.is_valid():
        form.fields["code"].widget.attrs["autofocus"] = True
        return render(request, "pages/login_code.html", {"form": form})
    pending = request.session.pop(PENDING)
    auth.login(request, user, pending["backend"])
    django_otp.login(request, device)
    return redirect(pending["next"])
