"""Requests a minute and monthly budgets. A budget is checked when a turn begins and charged when it ends."""

from datetime import date, datetime, time, timedelta

from django.db.models import F, Sum
from django.utils import timezone

from .callers import Caller
from .errors import ChatError
from .models import DailyUsage, Limit
from .providers.catalog import Model
from .sql import Statements
from .usage.prices import has_price


class LimitReached(ChatError):
    def __init__(self, code: str, limit: Limit, what: str, lifts: datetime) -> None:
        message = f"The limit of {what} for {limit} is reached. It lifts at {lifts.isoformat(timespec='seconds')}."
        super().__init__(429, code, message, retry_after=max(1, (lifts - timezone.now()).total_seconds()))


def admit(sql: Statements, caller: Caller) -> None:
    for limit_id in caller.limit_ids:
        if not sql.count_request(limit_id) and (limit := Limit.objects.select_for_update().filter(pk=limit_id).first()):
            _refuse_if_reached(limit, sql.now, sql.today.replace(day=1))
            sql.count_request(limit_id)


def chargeable(caller: Caller, route: list[Model]) -> list[Model]:
    """A model with no price would slip under a budget in money."""
    if not caller.has_cost_limit:
        return route
    if not has_price(route[0]):
        message = f"You have a budget in money, and {route[0].name!r} has no known price. The operator can set one."
        raise ChatError(403, "model_not_priced", message, param="model")
    return [model for model in route if has_price(model)]


def _refuse_if_reached(limit: Limit, now: datetime, month: date) -> None:
    if limit.month != month:
        _start_month(limit, month)
    next_month = datetime.combine((month + timedelta(days=31)).replace(day=1), time(), timezone.get_default_timezone())
    if limit.monthly_tokens is not None and limit.spent_tokens >= limit.monthly_tokens:
        raise LimitReached("budget_exceeded", limit, f"{limit.monthly_tokens:,} tokens a month", next_month)
    if limit.monthly_cost is not None and limit.spent_cost >= limit.monthly_cost:
        raise LimitReached("budget_exceeded", limit, f"${limit.monthly_cost.normalize():f} a month", next_month)
    seconds_left = limit.minute_ends - now.timestamp()
    requests = limit.requests if seconds_left > 0 else 0
    if limit.requests_per_minute is not None and requests >= limit.requests_per_minute:
        lifts = now + timedelta(seconds=seconds_left if seconds_left > 0 else 60)
        raise LimitReached("rate_limit_exceeded", limit, f"{limit.requests_per_minute:,} requests a minute", lifts)


def _start_month(limit: Limit, month: date) -> None:
    """From the ledger, because a limit set in mid-month counts what was spent before it."""
    days = DailyUsage.objects.filter(day__gte=month)
    if limit.key:
        days = days.filter(key=limit.key.prefix)
    else:
        days = days.filter(user=limit.user_id) if limit.user_id else days.filter(user__groups=limit.group_id)
    spent = days.aggregate(tokens=Sum(F("input_tokens") + F("output_tokens")), cost=Sum("cost"))
    limit.month, limit.spent_tokens, limit.spent_cost = month, spent["tokens"] or 0, spent["cost"] or 0
    limit.save(update_fields=["month", "spent_tokens", "spent_cost"])
