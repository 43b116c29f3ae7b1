"""Finding the user whose name an operator typed."""

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from .errors import ChatError


def find_user(username: str) -> User:
    """By exact name, or else in any letter case if that leaves one."""
    name = username.strip()
    users = list(User.objects.filter(username=name)) or list(User.objects.filter(username__iexact=name)[:2])
    if len(users) != 1:
        raise ChatError(404, "not_found", _("There is no user of this name."), param="user")
    return users[0]
