from chat import history
from chat.providers.events import ToolCall
from chat.providers.prompt import Message

ROLES = {"u": "user", "a": "assistant", "t": "tool"}


def window_of(roles, size):
    rows = list(enumerate(Message(ROLES[letter], "text") for letter in roles))
    return [position for position, _ in history.window(reversed(rows), size)]


def test_the_window_is_widened_to_a_question():
    assert window_of("uauatatau", 4) == [2, 3, 4, 5, 6, 7, 8]
    assert window_of("uauau", 3) == [2, 3, 4]
    assert window_of("au", 10) == [0, 1]


def test_a_tool_loop_does_not_move_the_window():
    assert {window_of("uauauau" + "at" * steps, 3)[0] for steps in range(20)} == {4}


def test_only_whole_pairs_are_sent():
    answered, unanswered = ToolCall("1", "f", '{"cut": "of'), ToolCall("2", "f", "{}")
    messages = [
        Message("tool", "orphan", [], "0"),
        Message("user", "q"),
        Message("assistant", "", [answered, unanswered]),
        Message("tool", "result", [], "1"),
        Message("assistant", "", [unanswered]),
        Message("assistant", ""),
        Message("assistant", "said", [unanswered]),
    ]
    assert history.sendable(messages) == [
        Message("user", "q"),
        Message("assistant", "", [ToolCall("1", "f", "{}")]),
        Message("tool", "result", [], "1"),
        Message("assistant", "said"),
    ]


def test_a_title_is_one_short_line():
    assert history.title_for("  Two\nlines ") == "Two lines"
    assert history.title_for("长" * 100) == "长" * 59 + "…"
