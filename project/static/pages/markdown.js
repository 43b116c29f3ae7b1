// A model's text is untrusted. markdown-it shows HTML as text, DOMPurify checks what it makes, and the content
// security policy stands behind both. Images become links, because loading one would tell its host what was said.

import { copyOnClick, element } from "./dom.js";

const WEB_LINK = /^(https?:\/\/|mailto:)/i;
const AFTER_LINE_END = /(?<=\n|\r(?!\n))/;
const ALLOWED = {
  ALLOWED_TAGS: "a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s strong table tbody td th thead tr ul".split(" "),
  ALLOWED_ATTR: ["class", "href", "start"],
  ALLOWED_URI_REGEXP: WEB_LINK,
  ADD_URI_SAFE_ATTR: ["start"],
  ALLOW_ARIA_ATTR: false,
  ALLOW_DATA_ATTR: false,
  RETURN_DOM_FRAGMENT: true,
};

const parser = markdownit({ html: false, linkify: true, breaks: true });
parser.linkify.set({ fuzzyLink: false }); // main.py is a file, not a site in Paraguay
parser.validateLink = (url) => WEB_LINK.test(url);
parser.renderer.rules.image = (tokens, index) => {
  const { escapeHtml } = parser.utils;
  const url = tokens[index].attrGet("src");
  return `<a href="${escapeHtml(url)}">${escapeHtml(tokens[index].content || url)}</a>`;
};
parser.renderer.rules.th_open = parser.renderer.rules.td_open = (tokens, index) => {
  const alignment = tokens[index].attrGet("style")?.replace("text-align:", ""); // the policy forbids inline styles
  return `<${tokens[index].tag} class="${alignment ?? "left"}">`;
};

function frameCode(pre) {
  const language = pre.firstChild.className.replace("language-", "");
  const copy = element("button", { className: "quiet small" }, element("span", {}, gettext("Copy code")));
  copyOnClick(copy, () => pre.textContent);
  const frame = element("div", { className: "code" }, element("div", { className: "row" }, element("span", {}, language), copy));
  pre.tabIndex = 0;
  pre.replaceWith(frame);
  frame.append(pre);
}

function frameTable(table) {
  const frame = element("div", { className: "table", tabIndex: 0 });
  table.replaceWith(frame);
  frame.append(table);
}

function build(tokens) {
  const fragment = DOMPurify.sanitize(parser.renderer.render(tokens, parser.options, {}), ALLOWED);
  for (const link of fragment.querySelectorAll("a")) {
    Object.assign(link, { target: "_blank", rel: "noopener noreferrer", title: link.href });
  }
  fragment.querySelectorAll("pre").forEach(frameCode);
  fragment.querySelectorAll("table").forEach(frameTable);
  return fragment;
}

export const render = (text) => build(parser.parse(text, {}));

/** Renders a text as it grows. Finished blocks are left alone, so a paint costs the same however long the text is. */
export class GrowingMarkdown {
  #open = ""; // the source of the blocks that may still change
  #openNodes = [];

  constructor(node) {
    this.node = node;
  }

  append(text) {
    this.#open += text;
    const tokens = parser.parse(this.#open, {});
    // The last two blocks stay open: a paragraph "2" may yet turn out to continue the list above it.
    const firstOpen = tokens.filter((token) => token.level === 0 && token.map).at(-2);
    const cut = firstOpen ? tokens.indexOf(firstOpen) : 0;
    if (cut) this.#open = this.#open.split(AFTER_LINE_END).slice(firstOpen.map[0]).join("");
    const open = build(tokens.slice(cut));
    this.#openNodes.forEach((node) => node.remove());
    this.#openNodes = [...open.childNodes];
    this.node.append(cut ? build(tokens.slice(0, cut)) : "", open);
  }
}
