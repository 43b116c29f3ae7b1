from .conversations import Conversation, Explanation, Message
from .keys import ApiKey
from .ledger import DailyUsage, Ending, Replay, Turn
from .rules import GroupDefault, Habit, Limit, RestrictedModel

__all__ = [
    "ApiKey",
    "Conversation",
    "DailyUsage",
    "Ending",
    "Explanation",
    "GroupDefault",
    "Habit",
    "Limit",
    "Message",
    "Replay",
    "RestrictedModel",
    "Turn",
]
