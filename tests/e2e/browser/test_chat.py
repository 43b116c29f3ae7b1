"""The chat page: asking, stopping, retrying, and the list of conversations."""

import json
import re
import threading

from playwright.sync_api import expect

from tests.harness import eventually, json_script, says, streamed

USAGE = {"prompt_tokens": 1200, "completion_tokens": 300}
RECORD_RESPONSES = """() => {
    window.received = [];
    const realFetch = fetch;
    window.fetch = async (...options) => {
        const response = await realFetch(...options);
        received.push(response.clone().text());
        return response;
    };
}"""


def test_an_answer_streams_without_its_reasoning_and_survives_a_reload(user, play):
    thought, rest = threading.Event(), threading.Event()
    play(streamed("<think>PRIVATE", thought, "</think>It is **Lima**", rest, ", in Peru.", usage=USAGE))
    user.page.evaluate(RECORD_RESPONSES)
    user.send("Which capital?")
    expect(user.answer.locator(".thinking")).to_have_text(re.compile(r"^Thinking… \d+ seconds?$"))
    thought.set()
    expect(user.answer.locator(".content strong")).to_have_text("Lima")
    expect(user.button("Stop")).to_be_visible()
    rest.set()
    expect(user.answer.locator(".facts")).to_have_text("page · 1,200 tokens in, 300 out · $0.0048")
    received = "".join(user.page.evaluate("Promise.all(received)"))
    assert "in Peru" in received
    assert "PRIVATE" not in received
    expect(user.page.get_by_role("switch", name="Watch reasoning")).to_be_hidden()

    user.page.reload()
    user.expect_messages("Which capital?", "It is Lima, in Peru.")
    expect(user.answer.locator(".facts")).to_contain_text("$0.0048")
    expect(user.conversations).to_have_text(["Which capital?"])
    user.button("Copy").click()
    assert user.clipboard() == "It is **Lima**, in Peru."


def test_stop_keeps_the_answer_so_far_and_the_next_question_can_follow_at_once(user, play):
    play(streamed("Once upon a time", threading.Event()), says("The end."))
    user.send("A story")
    expect(user.answer).to_contain_text("Once upon a time")
    user.button("Stop").click()
    expect(user.answer).to_contain_text("This answer was stopped.")
    user.ask("Finish it")
    user.page.reload()
    user.expect_messages("A story", "Once upon a time", "Finish it", "The end.")
    expect(user.page.locator(".answer").first).to_contain_text("This answer was stopped.")


def test_stop_before_the_provider_replies_keeps_the_question(user, play, upstream):
    replies = threading.Event()
    play(lambda body: replies.wait(60) and streamed("Too late."), says("In time."))
    user.send("Anyone there?")
    eventually(lambda: upstream.requests["page"])
    user.button("Stop").click()
    expect(user.answer).to_contain_text("This question has no answer yet.")
    expect(user.box).to_have_value("")
    user.button("Try again").click()
    user.expect_messages("Anyone there?", "In time.")
    replies.set()


def test_regenerate_replaces_an_answer_only_with_a_better_one(user, play, upstream):
    play(says("First."), streamed("<think>hm", 0.1, finish=None))
    user.ask("Hello")
    user.button("Regenerate").click()
    expect(user.answer).to_contain_text("This answer failed")
    user.expect_messages("Hello", "First.")

    upstream.play("page-other", says("Second."))
    user.page.get_by_label("Model", exact=True).select_option("page-other")
    user.button("Try again").click()
    user.expect_messages("Hello", "Second.")
    user.wait_for_answer()
    user.page.reload()
    user.expect_messages("Hello", "Second.")
    expect(user.page.get_by_label("Model", exact=True)).to_have_value("page-other")


def test_every_bad_ending_is_named(user, play):
    for script, notice in [
        (streamed("Half", finish="length"), "cut off at the length limit"),
        (streamed("Half", finish="content_filter"), "content filter"),
        (streamed("Half", 0.1, finish=None), "failed before it was finished"),
        (streamed("<think>Still going", finish="length"), "while reasoning, and gave no answer"),
        (streamed("<think>Done</think>"), "without giving an answer"),
    ]:
        play(script)
        user.ask("Go on")
        expect(user.answer.locator(".ending")).to_contain_text(notice)


def test_a_question_is_never_lost(user, play):
    play(json_script({"error": {"message": "Bad key"}}, 401))
    user.send("Stored, not answered")
    expect(user.problem).to_contain_text("That did not work")
    expect(user.answer).to_contain_text("This question has no answer yet.")
    expect(user.box).to_have_value("")
    play(says("Here."))
    user.button("Try again").click()
    user.expect_messages("Stored, not answered", "Here.")

    user.page.context.set_offline(True)
    user.send("Never left")
    expect(user.problem).to_contain_text("The connection to the server failed")
    expect(user.box).to_have_value("Never left")
    user.expect_messages("Stored, not answered", "Here.")

    user.page.context.set_offline(False)
    user.page.context.clear_cookies()
    user.button("Send").click()
    expect(user.problem).to_contain_text("You have been logged out.")
    expect(user.box).to_have_value("Never left")


def test_enter_does_not_send_while_an_input_method_is_composing(user, play):
    play(says("你好！"))
    user.box.fill("说")
    expect(user.button("Send")).to_be_enabled()
    devtools = user.page.context.new_cdp_session(user.page)
    devtools.send("Input.imeSetComposition", {"text": "nihao", "selectionStart": 5, "selectionEnd": 5})
    devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    devtools.send("Input.insertText", {"text": "你好"})
    # Safari's order: the composition ends first.
    devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    user.box.press("Shift+Enter")
    expect(user.box).to_have_value("说你好\n")
    user.box.press("Enter")
    user.expect_messages("说你好", "你好！")


def test_an_answer_goes_on_arriving_while_another_conversation_is_shown(user, play):
    rest = threading.Event()
    play(streamed("Slow", rest, " and steady."), says("Quick."))
    user.send("Tortoise")
    expect(user.answer).to_contain_text("Slow")
    user.button("New chat").click()
    user.ask("Hare")
    user.page.get_by_role("link", name="Tortoise").click()
    user.expect_messages("Tortoise", "Slow")
    rest.set()
    user.expect_messages("Tortoise", "Slow and steady.")
    user.page.go_back()
    user.expect_messages("Hare", "Quick.")


def test_search_rename_export_delete_and_import(user, play):
    play(says("Noted."))
    user.ask("About apples")
    user.button("New chat").click()
    user.ask("About pears")
    search = user.page.get_by_role("searchbox")
    for words, found in [("APPLES ", ["About apples"]), ("a&b", []), ("", ["About pears", "About apples"])]:
        search.fill(words)
        expect(user.conversations).to_have_text(found)

    user.button("Rename").click()
    user.page.keyboard.type("Fruit\n")
    expect(user.conversations).to_have_text(["Fruit", "About apples"])
    with user.page.expect_download() as download:
        user.page.get_by_role("link", name="Export").click()
    address = user.page.url
    user.button("Delete").click()
    user.confirm("Delete")
    expect(user.conversations).to_have_text(["About apples"])
    user.go(address)
    expect(user.problem).to_contain_text("Not found")

    user.page.locator("#import-file").set_input_files(download.value.path())
    user.expect_messages("About pears", "Noted.")


def test_a_long_history_is_shown_from_its_end(user):
    messages = [{"role": ("user", "assistant")[number % 2], "content": f"m{number}"} for number in range(120)]
    file = {"name": "chat.json", "mimeType": "application/json", "buffer": json.dumps(messages).encode()}
    user.page.locator("#import-file").set_input_files(file)
    user.expect_messages(*(message["content"] for message in messages[20:]))
    expect(user.answer).to_be_in_viewport()
    user.button("Show earlier messages").click()
    user.expect_messages(*(message["content"] for message in messages))


def test_an_explanation_says_that_it_is_not_the_reasoning(user, play):
    play(says("42."), says("It multiplies six by seven."))
    user.ask("Six sevens?")
    user.button("Explain this answer").click()
    expect(user.answer.locator(".explanation")).to_contain_text("It multiplies six by seven.")
    user.page.reload()
    expect(user.answer.get_by_text("It multiplies six by seven.")).to_be_visible()
    expect(user.answer.get_by_text("It is not the model’s reasoning")).to_be_visible()


def test_a_permitted_user_watches_reasoning_that_is_not_stored(visit, play, site):
    play(says("<think>WATCHED <b>only</b></think>Done."))
    watcher = visit().log_in("watcher")
    watcher.page.get_by_role("switch", name="Watch reasoning").check()
    watcher.ask("Think aloud")
    expect(watcher.answer.get_by_text("WATCHED <b>only</b>")).to_be_visible()
    expect(watcher.answer.get_by_text("This view is not stored")).to_be_visible()
    watcher.page.reload()
    watcher.expect_messages("Think aloud", "Done.")
    assert "WATCHED" not in watcher.page.content()
    assert b"WATCHED" not in site.written()
