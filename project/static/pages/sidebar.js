// The list of conversations, with search.

import { get, nextOf } from "./api.js";
import { $, element, reporting } from "./dom.js";
import { day } from "./format.js";

const SEARCH_PAUSE_MS = 200;

export const titleOf = (conversation) => conversation?.title || gettext("New chat");

let next = null;
let currentId = null;
let latestRequest = 0;
let searchTimer;

function item(conversation) {
  const title = titleOf(conversation);
  const link = element(
    "a",
    { href: `?c=${conversation.id}`, title },
    element("span", { className: "grow" }, title),
    element("time", { dateTime: conversation.updated_at }, day(conversation.updated_at)),
  );
  link.dataset.id = conversation.id;
  return element("li", {}, link);
}

export function markCurrent(id) {
  currentId = id;
  for (const link of $("#conversations").querySelectorAll("a")) link.ariaCurrent = link.dataset.id === id ? "page" : null;
}

async function load(url, { keep }) {
  const thisRequest = ++latestRequest;
  const page = await get(url);
  if (thisRequest !== latestRequest) return; // overtaken by a later search
  const list = $("#conversations");
  if (!keep) list.replaceChildren();
  list.append(...page.results.map(item));
  markCurrent(currentId);
  next = nextOf(page);
  $("#more-conversations").hidden = !next;
  const empty = $("#search").value ? gettext("No conversation matches.") : gettext("Your conversations will appear here.");
  $("#no-conversations").textContent = list.childElementCount ? "" : empty;
}

export function refreshList() {
  return load(`/api/conversations?${new URLSearchParams({ search: $("#search").value.trim() })}`, { keep: false });
}

$("#search").oninput = () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(reporting($("#problem"), refreshList), SEARCH_PAUSE_MS);
};
$("#more-conversations").onclick = reporting($("#problem"), () => load(next, { keep: true }));
