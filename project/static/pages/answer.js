// One answer on the page, from history or as it streams.

import { call } from "./api.js";
import { $, announce, copyOnClick, element, reporting, show, showError } from "./dom.js";
import { dollars, duration, number } from "./format.js";
import { GrowingMarkdown, render } from "./markdown.js";

const ENDINGS = {
  length: gettext("This answer was cut off at the length limit."),
  content_filter: gettext("The provider’s content filter stopped this answer."),
  error: gettext("This answer failed before it was finished."),
  cancelled: gettext("This answer was stopped."),
  unanswered: gettext("This question has no answer yet."),
};
const MIN_PAINT_GAP_MS = 40;

function endingOf({ content, tool_calls, finish_reason }) {
  if (content.trim() || tool_calls?.length) return ENDINGS[finish_reason];
  if (finish_reason === "length") return gettext("The model reached the length limit while reasoning, and gave no answer.");
  return ENDINGS[finish_reason] ?? gettext("The model finished without giving an answer.");
}

function factsOf({ model, usage, reasoning_retained }) {
  const facts = [model];
  if (usage?.input_tokens || usage?.output_tokens) {
    const tokens = interpolate(gettext("%s tokens in, %s out"), [usage.input_tokens, usage.output_tokens].map(number));
    facts.push(usage.estimated ? `≈ ${tokens}` : tokens, usage.cost === null ? "" : dollars(usage.cost));
  }
  if (reasoning_retained) facts.push(gettext("reasoning kept"));
  return facts.filter(Boolean).join(" · ");
}

export const folded = (summary, text) =>
  element("details", { className: "aside" }, element("summary", {}, summary), element("pre", {}, text));

/** Runs `change`, and keeps the node scrolled to its end if the reader was there. */
export function following(node, change) {
  const atEnd = node.scrollHeight - node.scrollTop - node.clientHeight < 60;
  change();
  if (atEnd) node.scrollTop = node.scrollHeight;
}

export class Answer {
  node = $("#answer-template").content.firstElementChild.cloneNode(true);

  constructor(regenerate) {
    this.part(".again").onclick = regenerate;
  }

  part(selector) {
    return $(selector, this.node);
  }

  /** Shows a message in the form that the history API gives it. */
  show(message) {
    const calls = (message.tool_calls ?? []).map((tool) =>
      folded(interpolate(gettext("Called the tool %s"), [tool.name]), tool.arguments),
    );
    this.part(".content").replaceChildren(render(message.content), ...calls);
    show(this.part(".ending"), endingOf(message));
    this.part(".facts").textContent = factsOf(message);
    this.part("footer").hidden = false;
    const empty = !message.content.trim();
    this.node.classList.toggle("blank", empty && !calls.length);
    if (empty) this.part(".again span").textContent = gettext("Try again");
    this.part(".copy").hidden = empty;
    copyOnClick(this.part(".copy"), () => message.content);
    this.part(".explain").hidden = empty || !message.turn;
    this.part(".explain").onclick = reporting($("#problem"), () => this.#explain(message.turn));
    if (message.explanation) this.#showExplanation(message.explanation);
    return this;
  }

  async #explain(turn) {
    const button = this.part(".explain");
    const resting = button.lastChild.textContent;
    button.disabled = true;
    announce((button.lastChild.textContent = gettext("Explaining…")));
    try {
      const { explanation } = await call("POST", `/api/turns/${turn}/explanation`);
      this.#showExplanation(explanation);
      this.part(".explanation").focus();
    } finally {
      button.disabled = false;
      button.lastChild.textContent = resting;
    }
  }

  #showExplanation(text) {
    this.part(".explanation .markdown").replaceChildren(render(text));
    this.part(".explanation").hidden = false;
    this.part(".explain").hidden = true;
  }
}

export class StreamedAnswer extends Answer {
  text = "";
  #painted = 0;
  #unpaintedReasoning = "";
  #markdown = new GrowingMarkdown(this.part(".content"));
  #paintTimer = null;
  #paintGap = MIN_PAINT_GAP_MS;
  #began = performance.now();
  #clock = setInterval(() => this.#tick(), 250);
  #reasoned = false;

  constructor(regenerate) {
    super(regenerate);
    this.node.ariaBusy = "true";
    this.part(".thinking").classList.add("active");
    this.#tick();
    announce(gettext("Thinking…"));
  }

  #seconds() {
    return Math.floor((performance.now() - this.#began) / 1000);
  }

  #tick() {
    const seconds = this.#seconds();
    show(this.part(".thinking"), `${gettext("Thinking…")} ${seconds ? duration(seconds) : ""}`);
  }

  #stopClock() {
    if (!this.#clock) return;
    clearInterval(this.#clock);
    this.#clock = null;
    this.part(".thinking").classList.remove("active");
    const took = interpolate(gettext("Thought for %s"), [duration(Math.max(1, this.#seconds()))]);
    show(this.part(".thinking"), this.#reasoned ? took : "");
  }

  addReasoning(text = "") {
    this.#reasoned = true;
    this.#unpaintedReasoning += text;
    this.#paintSoon();
  }

  addText(text) {
    this.#stopClock();
    this.text += text;
    this.#paintSoon();
  }

  #paintSoon() {
    this.#paintTimer ??= setTimeout(() => {
      const began = performance.now();
      following($("#scroller"), () => this.#paint());
      // Painting gets a fifth of the time at most, even when one huge block has to be drawn again and again.
      this.#paintGap = Math.max(MIN_PAINT_GAP_MS, 4 * (performance.now() - began));
    }, this.#paintGap);
  }

  #paint() {
    this.#paintTimer = null;
    this.#paintReasoning();
    this.#markdown.append(this.text.slice(this.#painted));
    this.#painted = this.text.length;
  }

  #paintReasoning() {
    if (!this.#unpaintedReasoning) return;
    const box = this.part(".reasoning > div");
    this.part(".reasoning").hidden = false;
    following(box, () => box.append(this.#unpaintedReasoning));
    this.#unpaintedReasoning = "";
  }

  /** The text is rendered once more as a whole, so that it looks just as it will after a reload. */
  finish(message, error) {
    this.#stopClock();
    clearTimeout(this.#paintTimer);
    following($("#scroller"), () => {
      this.#paintReasoning();
      this.show({ content: this.text, ...message });
      if (!error) return;
      const cause = element("span", { className: "help" });
      showError(cause, error);
      this.part(".ending").append(" ", cause);
      this.part(".ending").classList.replace("warn", "bad");
    });
    this.node.ariaBusy = null;
    announce(this.part(".ending").textContent || gettext("The answer is ready."));
  }
}
