from . import records, rules, usage, users

__all__ = ["records", "rules", "usage", "users"]
