from . import custody, events, records  # noqa: F401
