import logging
import sys

from django.views.debug import technical_500_response

from project.error_reports import JsonFormatter


def failure():
    reasoning = "".join(["wal", "rus"])
    try:
        try:
            raise KeyError(reasoning)
        except KeyError as error:
            raise ValueError(reasoning) from error
    except ValueError:
        return sys.exc_info()


def test_a_log_line_has_the_place_and_type_and_no_text():
    line = JsonFormatter().format(
        logging.makeLogRecord({"msg": "Task raised %s", "args": ("walrus",), "exc_info": failure()})
    )
    assert all(word in line for word in ("ValueError", "KeyError", "in failure"))
    assert "walrus" not in line


def test_so_does_the_debug_page(rf):
    page = technical_500_response(rf.post("/", {"message": "walrus"}, HTTP_ACCEPT="text/html"), *failure()).text
    assert "in failure" in page
    assert "walrus" not in page
