from tests.reasoning_vault.cast import cast  # noqa: F401
