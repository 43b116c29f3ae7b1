"""How django-axes counts wrong passwords and codes."""

import threading
from typing import Any

from axes.attempts import get_cool_off_threshold
from axes.handlers.database import AxesDatabaseHandler
from axes.models import AccessAttempt
from django.db.models import Q, Sum
from django.http import HttpRequest
from django.utils.crypto import salted_hmac

SHARED_ALLOWANCE = 10  # an address, or an account, may fail this many times more often than one pair of them

_locks = [threading.Lock() for _ in range(16)]


def one_guess_at_a_time(username: str) -> threading.Lock:
    """A failure is counted only after the slow hash, so guesses sent together would all pass the throttle first."""
    return _locks[hash(username) % len(_locks)]


def disguised_username(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """People type passwords into the username box, so failures are filed under a keyed hash of it."""
    return salted_hmac("failed login", (credentials or {}).get("username") or "", algorithm="sha256").hexdigest()


class LoginThrottle(AxesDatabaseHandler):
    """Also stops one address that tries many accounts, which bounds its rows, and many addresses that try one."""

    def get_failures(self, request: Any, credentials: dict[str, Any] | None = None) -> int:
        address, account = Q(ip_address=request.axes_ip_address), Q(username=disguised_username(request, credentials))
        recent = AccessAttempt.objects.filter(address | account, attempt_time__gte=get_cool_off_threshold(request))
        failures = recent.aggregate(
            pair=Sum("failures_since_start", filter=address & account, default=0),
            address=Sum("failures_since_start", filter=address, default=0),
            account=Sum("failures_since_start", filter=account, default=0),
        )
        return int(max(failures["pair"], max(failures["address"], failures["account"]) // SHARED_ALLOWANCE))
