"""The one error that callers see. Its message never holds reasoning, a prompt, an answer or a key."""


class ChatError(Exception):
    def __init__(
        self, status: int, code: str, message: str, *, retry_after: float | None = None, param: str | None = None
    ) -> None:
        # A provider's message may quote the prompt, so only the code goes where tracebacks print it.
        super().__init__(code)
        self.status = status
        self.code = code
        self.message = message
        self.retry_after = retry_after
        self.param = param


def invalid(message: str, param: str | None = None) -> ChatError:
    return ChatError(400, "invalid_request", message, param=param)


def not_found(what: str) -> ChatError:
    return ChatError(404, "not_found", f"No such {what}.")


def busy() -> ChatError:
    return ChatError(409, "conversation_busy", "This conversation is still answering.", retry_after=1)
