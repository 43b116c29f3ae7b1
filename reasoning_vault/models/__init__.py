from .governance import Action, AuditEvent, Erasure, Grant, Hold, KeyVersion, LastRun, Role
from .policies import Policy, Shortening, Withdrawal
from .sealed import CarryOver, Label, Record, Sealed

__all__ = [
    "Action",
    "AuditEvent",
    "CarryOver",
    "Erasure",
    "Grant",
    "Hold",
    "KeyVersion",
    "Label",
    "LastRun",
    "Policy",
    "Record",
    "Role",
    "Sealed",
    "Shortening",
    "Withdrawal",
]
