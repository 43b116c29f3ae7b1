"""Who is asking, and which models they may use."""

from dataclasses import dataclass
from datetime import datetime

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from .catalog import get_catalog
from .errors import ChatError
from .models import ApiKey, GroupDefault, Limit, RestrictedModel
from .providers.catalog import Model


@dataclass(frozen=True)
class Rules:
    """What the admin has set for everyone."""

    allowed_groups: dict[str, set[int | None]]  # by model
    default_models: dict[int, str]  # by group, oldest first
    has_limits: bool

    @classmethod
    def load(cls) -> "Rules":
        allowed: dict[str, set[int | None]] = {}
        for model, group_id in RestrictedModel.objects.values_list("model", "groups"):
            allowed.setdefault(model, set()).add(group_id)
        defaults = dict(GroupDefault.objects.order_by("pk").values_list("group_id", "model"))
        return cls(allowed, defaults, Limit.objects.exists())


@dataclass(frozen=True, repr=False)
class Caller:
    user: User
    key: ApiKey | None  # None on the chat page
    may_view_reasoning: bool
    default_model: str
    denied_models: frozenset[str]
    limit_ids: list[int]
    has_cost_limit: bool
    loaded_at: datetime

    @classmethod
    def load(cls, user: User, key: ApiKey | None, rules: Rules) -> "Caller":
        loaded_at = timezone.now()
        groups_matter = rules.allowed_groups or rules.default_models or rules.has_limits
        groups = set(user.groups.values_list("pk", flat=True)) if groups_matter else set()
        denied = frozenset(model for model, allowed in rules.allowed_groups.items() if not allowed & groups)
        catalog = get_catalog()
        preferred = [model for group, model in rules.default_models.items() if group in groups and catalog.get(model)]
        usable = (name for name in (*preferred, catalog.default, *catalog.names) if name not in denied)
        limits = {}
        if rules.has_limits:
            subjects = Q(user=user) | Q(group__in=groups) | (Q(key=key) if key else Q())
            limits = dict(Limit.objects.filter(subjects).order_by("pk").values_list("pk", "monthly_cost"))
        return cls(
            user=user,
            key=key,
            may_view_reasoning=key.allow_reasoning if key else _may_view_live_reasoning(user),
            default_model=next(usable, catalog.default),
            denied_models=denied,
            limit_ids=list(limits),
            has_cost_limit=any(cost is not None for cost in limits.values()),
            loaded_at=loaded_at,
        )

    @property
    def model_names(self) -> list[str]:
        catalog = get_catalog()
        return [model.name for model in map(catalog.get, catalog.names) if model and self.may_use(model)]

    def may_use(self, model: Model) -> bool:
        if model.name in self.denied_models:
            return False
        # `provider/model` must not be a way round a restriction, and a provider has many names for one model.
        denied = filter(None, map(get_catalog().get, self.denied_models))
        return model.configured or all(model.base_url != other.base_url for other in denied)

    def route(self, name: str) -> list[Model]:
        """The model of this name, then those of its fallbacks that the caller may use."""
        catalog = get_catalog()
        if (model := catalog.get(name)) is None:
            message = f"There is no model named {name[:100]!r}. GET /v1/models lists them."
            raise ChatError(404, "model_not_found", message, param="model")
        if not self.may_use(model):
            raise ChatError(403, "model_not_allowed", f"None of your groups may use {name!r}.", param="model")
        return [model, *filter(self.may_use, filter(None, map(catalog.get, model.fallbacks)))]


def _may_view_live_reasoning(user: User) -> bool:
    # Not has_perm(), which every superuser passes.
    granted = Q(user_permissions__codename="view_live_reasoning") | Q(
        groups__permissions__codename="view_live_reasoning"
    )
    return User.objects.filter(granted, pk=user.pk).exists()
