// One conversation and its messages. A thread owns its nodes, so an answer goes on arriving while another is shown.

import { Answer, StreamedAnswer, folded } from "./answer.js";
import { ApiError, call, events, get, nextOf, request } from "./api.js";
import { element } from "./dom.js";

const BUSY_RETRIES = 10;
const BUSY_PAUSE_MS = 300;

const question = (text) => element("article", { className: "question", ariaLabel: gettext("Your message") }, text);

/** Just after a stop, the conversation is busy until the server has saved the answer so far. */
async function startTurn(body, signal) {
  for (let retries = BUSY_RETRIES; ; retries--) {
    try {
      return await request("POST", "/api/chat", { ...body, stream: true }, signal);
    } catch (error) {
      if (error.status !== 409 || !retries) throw error;
      await new Promise((resume) => setTimeout(resume, BUSY_PAUSE_MS));
    }
  }
}

export class Thread {
  node = element("div");
  conversation = null; // as the API gives it; null until the first message
  earlier = null; // the URL of older messages
  #changes = 0;
  #last = null;
  #running = null;

  constructor(regenerate) {
    this.regenerate = regenerate;
  }

  get url() {
    return `/api/conversations/${this.conversation.id}`;
  }

  get busy() {
    return this.#running !== null;
  }

  async open(id) {
    this.conversation = await get(`/api/conversations/${encodeURIComponent(id)}`);
    await this.#reload();
  }

  async refresh() {
    const changes = this.#changes;
    const conversation = await get(this.url);
    if (changes === this.#changes) this.conversation = conversation; // or it is already out of date
  }

  async change(fields) {
    this.conversation = await call("PATCH", this.url, fields);
    this.#changes++;
  }

  async #reload() {
    const page = await get(`${this.url}/messages?order=newest`);
    this.node.replaceChildren();
    this.#prepend(page);
    this.#last = page.results[0];
    if (this.#last?.role === "user") this.node.append(this.#nodeOf({ content: "", finish_reason: "unanswered" }));
  }

  async loadEarlier() {
    this.#prepend(await get(this.earlier));
  }

  #prepend(page) {
    this.node.prepend(...page.results.map((message) => this.#nodeOf(message)).reverse());
    this.earlier = nextOf(page);
  }

  #nodeOf(message) {
    if (message.role === "user") return question(message.content);
    if (message.role === "tool") return folded(gettext("A tool’s result"), message.content);
    if (message.role === "system") return folded(gettext("Instructions for the model"), message.content);
    return new Answer(this.regenerate).show(message).node;
  }

  stop() {
    this.#running?.abort();
  }

  /**
   * Asks `message`, or without one the last question again. `onChange` is called when the conversation's row may have
   * changed. A turn that never began throws, and then `onUnsent` is called unless the server has the question.
   */
  async ask({ retain_reasoning, ...body }, { onChange, onUnsent }) {
    const { signal } = (this.#running = new AbortController());
    const answer = new StreamedAnswer(this.regenerate);
    const before = [...this.node.children];
    const replaced = body.message ? [] : before.slice(before.findLastIndex((node) => node.matches(".question")) + 1);
    replaced.forEach((node) => node.remove());
    this.node.append(...(body.message ? [question(body.message)] : []), answer.node);
    try {
      // Made first, so that the page knows where the question went even if the turn is stopped at once.
      this.conversation ??= await call("POST", "/api/conversations", { retain_reasoning });
      onChange();
      const response = await startTurn({ ...body, conversation: this.conversation.id }, signal);
      const { ending, error } = await this.#follow(response, answer, onChange);
      // As on the server, an old answer gives way only to one that finished or was stopped with some text.
      if (error || !answer.text) answer.node.before(...replaced.filter((node) => !node.matches(".blank")));
      answer.finish(ending, error);
    } catch (error) {
      answer.finish({ finish_reason: signal.aborted ? "cancelled" : "error" });
      this.node.replaceChildren(...before);
      if (body.message && !(await this.#holds(body.message))) onUnsent();
      if (!signal.aborted) throw error;
    } finally {
      this.#running = null;
      onChange();
    }
  }

  /** Whether the server stored this question as the last message. In doubt it did not, so the text is given back. */
  async #holds(text) {
    try {
      await this.#reload();
      return this.#last?.role === "user" && this.#last.content === text;
    } catch {
      return false;
    }
  }

  async #follow(response, answer, onChange) {
    let turn;
    try {
      for await (const [name, data] of events(response)) {
        if (name === "start") {
          turn = data.turn;
          onChange();
        }
        if (name === "thinking" || name === "reasoning") answer.addReasoning(data.text);
        if (name === "answer") answer.addText(data.text);
        if (name === "error") throw new ApiError(data.error);
        if (name === "done") return { ending: { ...data, ...data.message } };
      }
      throw new Error("The stream ended early.");
    } catch (error) {
      if (this.#running.signal.aborted) return { ending: { turn, finish_reason: "cancelled" } };
      return { ending: { turn, finish_reason: "error" }, error };
    }
  }
}
