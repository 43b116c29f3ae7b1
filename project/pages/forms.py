"""Forms that ask for a password or a code. Every wrong one counts towards the login throttle."""

from typing import Any

from axes.handlers.proxy import AxesProxyHandler
from django import forms
from django.contrib.auth import authenticate, user_login_failed
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from django_otp import verify_token
from django_otp.oath import TOTP
from django_otp.plugins.otp_totp.models import TOTPDevice

from .throttling import one_guess_at_a_time

WRONG_CODE = _("That code is wrong or was already used. Wait for the next one and try again.")


def authenticator_of(user: User) -> TOTPDevice | None:
    return TOTPDevice.objects.devices_for_user(user, confirmed=True).first()


class LoginForm(auth_forms.AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        with one_guess_at_a_time(self.cleaned_data.get("username", "")):
            return super().clean()


class CodeField(forms.RegexField):
    def __init__(self) -> None:
        super().__init__(
            r"^\d{6}$",
            label=_("Six-digit code"),
            error_messages={"invalid": _("Enter the six digits that your authenticator app shows.")},
            widget=forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric"}),
        )

    def to_python(self, value: Any) -> str:
        return "".join((value or "").split())  # apps show "123 456"


class ThrottledForm(forms.Form):
    def __init__(self, *args: Any, request: HttpRequest, **kwargs: Any) -> None:
        self.request = request
        super().__init__(*args, **kwargs)


class DeviceForm(ThrottledForm):
    code = CodeField()

    def __init__(self, *args: Any, device: TOTPDevice, **kwargs: Any) -> None:
        self.device = device
        super().__init__(*args, **kwargs)


class CurrentPasswordForm(ThrottledForm):
    """A browser that was left logged in is not enough to change how its owner logs in."""

    old_password = forms.CharField(
        label=_("Current password"), strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )

    def clean_old_password(self) -> str:
        password: str = self.cleaned_data["old_password"]
        username = self.request.user.get_username()
        with one_guess_at_a_time(username):
            if authenticate(self.request, username=username, password=password) is None:
                raise forms.ValidationError(_("That is not your current password."))
        return password


class PasswordChangeForm(CurrentPasswordForm, auth_forms.SetPasswordForm):  # type: ignore[type-arg]
    field_order = ["old_password"]


class CodeForm(DeviceForm):
    def clean_code(self) -> str:
        code: str = self.cleaned_data["code"]
        credentials = {"username": self.device.user.get_username()}
        allowed = AxesProxyHandler.is_allowed(self.request, credentials)
        if allowed and verify_token(self.device.user, self.device.persistent_id, code):
            return code
        self.request.axes_locked_out = not allowed  # type: ignore[attr-defined]
        user_login_failed.send(sender=__name__, credentials=credentials, request=self.request)
        raise forms.ValidationError(WRONG_CODE)


class EnrolForm(DeviceForm, CurrentPasswordForm):
    """`device` is not saved until a code shows that the app has its key."""

    field_order = ["code"]

    def clean_code(self) -> str:
        code: str = self.cleaned_data["code"]
        totp = TOTP(self.device.bin_key)
        if not totp.verify(int(code), self.device.tolerance):
            raise forms.ValidationError(WRONG_CODE)
        self.device.last_t = totp.t()  # a code works once
        return code


class UnenrolForm(CodeForm, CurrentPasswordForm):
    field_order = ["code"]
