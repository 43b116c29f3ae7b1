// The chat page: which conversation is shown, and what its controls do.

import { call, get } from "./api.js";
import { $, ask, reporting, showError } from "./dom.js";
import { chosenPolicy, confirmWithdrawal, loadPolicies, showPolicy } from "./retention.js";
import { markCurrent, refreshList, titleOf } from "./sidebar.js";
import { Thread } from "./thread.js";

const IME_KEY_CODE = 229;

const guarded = (action) => reporting($("#problem"), action);
const newThread = () => new Thread(guarded(() => runTurn({ regenerate: true })));
const answering = new Set(); // threads with a turn under way, shown or not
const box = $("#message");
let thread = newThread();
let ready = false;
let latestOpening = 0;

function showState() {
  const { conversation, busy } = thread;
  $("#title").textContent = titleOf(conversation); // never document.title, which browsers keep in their history
  $("#welcome").hidden = thread.node.hasChildNodes();
  $("#earlier").hidden = !thread.earlier;
  $("#conversation-actions").hidden = !conversation;
  const hadFocus = document.activeElement === $(busy ? "#send" : "#stop");
  $("#send").hidden = busy;
  $("#send").disabled = !ready || !box.value.trim();
  $("#stop").hidden = !busy;
  if (hadFocus) $(busy ? "#stop" : "#message").focus();
  $("#retain").disabled = $("#policy").disabled = busy && !conversation;
  markCurrent(conversation?.id);
  if (!conversation) return;
  $("#export").href = `${thread.url}/export`;
  history.replaceState(null, "", `?c=${conversation.id}`);
}

const scrollToEnd = () => ($("#scroller").scrollTop = $("#scroller").scrollHeight);

async function openFromAddress() {
  const id = new URLSearchParams(location.search).get("c");
  const opening = ++latestOpening;
  let opened = [...answering].find((other) => other.conversation?.id === id) ?? newThread();
  try {
    if (id && !opened.busy) await opened.open(id);
  } catch (error) {
    showError($("#problem"), error);
    opened = newThread();
  }
  if (opening !== latestOpening) return;
  thread = opened;
  $("#thread").replaceChildren(thread.node);
  const model = thread.conversation?.model;
  const listed = [...$("#model").options].some((option) => option.value === model);
  if (!listed && model?.includes("/")) $("#model").append(new Option(model)); // a provider/model, chosen through the API
  if (listed || model?.includes("/")) $("#model").value = model;
  showPolicy(thread.conversation?.retain_reasoning);
  showState();
  scrollToEnd();
}

async function go(id) {
  history.pushState(null, "", id ? `?c=${id}` : location.pathname);
  $("#sidebar").hidePopover();
  await openFromAddress();
}

async function runTurn(body) {
  const asked = thread;
  if (asked.busy) return;
  const options = { model: $("#model").value, include_reasoning: $("#watch").checked, retain_reasoning: chosenPolicy() };
  const turn = asked.ask(
    { ...body, ...options },
    {
      onChange: () => noteChange(asked),
      onUnsent: () => (box.value = [body.message, box.value].filter(Boolean).join("\n\n")),
    },
  );
  answering.add(asked);
  showState();
  scrollToEnd();
  await turn.finally(() => answering.delete(asked));
}

/** The server titles a conversation after its first question, and another tab may have changed its opt-in. */
async function noteChange(changed) {
  showState();
  const policy = changed.conversation?.retain_reasoning;
  // A failure here would only hide the turn's own error, and the next change tries again.
  await Promise.allSettled([refreshList(), changed.conversation && changed.refresh()]);
  if (changed === thread && policy !== thread.conversation?.retain_reasoning) showPolicy(thread.conversation.retain_reasoning);
  showState();
}

$("#composer").onsubmit = guarded(async (event) => {
  event.preventDefault();
  const message = box.value;
  if (!ready || thread.busy || !message.trim()) return;
  box.value = "";
  await runTurn({ message });
});

box.oninput = () => ($("#send").disabled = !ready || !box.value.trim());
box.onkeydown = (event) => {
  // Safari ends the composition just before the Enter that accepts it, and marks that key only by its code.
  const composing = event.isComposing || event.keyCode === IME_KEY_CODE;
  if (event.key !== "Enter" || event.shiftKey || composing) return;
  event.preventDefault();
  $("#composer").requestSubmit();
};

$("#stop").onclick = () => thread.stop();

$("#retain").onchange = $("#policy").onchange = guarded(async () => {
  const changed = thread;
  const wanted = chosenPolicy();
  if (!changed.conversation) return showPolicy(wanted);
  try {
    const withdrawing = !wanted && changed.conversation.retain_reasoning;
    if (wanted || (withdrawing && (await confirmWithdrawal()))) await changed.change({ retain_reasoning: wanted });
  } finally {
    showPolicy(thread.conversation?.retain_reasoning);
  }
});

$("#rename").onclick = guarded(async () => {
  const value = thread.conversation.title;
  const title = await ask({ title: gettext("Rename conversation"), label: gettext("Title"), value, action: gettext("Save") });
  if (!title) return;
  await thread.change({ title });
  await noteChange(thread);
});

$("#delete").onclick = guarded(async () => {
  const text = gettext("Its messages and any reasoning kept from it are erased. This cannot be undone.");
  if (!(await ask({ title: gettext("Delete this conversation?"), text, action: gettext("Delete"), danger: true }))) return;
  thread.stop();
  await call("DELETE", thread.url);
  await Promise.all([go(null), refreshList()]);
  box.focus();
});

$("#import").onclick = () => $("#import-file").click();
$("#import-file").onchange = guarded(async ({ target }) => {
  const [file] = target.files;
  target.value = "";
  $("#sidebar").hidePopover();
  const { id } = await call("POST", "/api/conversations/import", file);
  await Promise.all([go(id), refreshList()]);
});

$("#earlier").onclick = guarded(async () => {
  const anchor = thread.node.firstChild;
  $("#earlier").hidden = true;
  await thread.loadEarlier().finally(showState);
  anchor.scrollIntoView();
});

$("#new-chat").onclick = guarded(() => go(null).then(() => box.focus()));
$("#conversations").onclick = guarded(async (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  await go(link.dataset.id);
});

window.onpopstate = guarded(openFromAddress);
window.onbeforeunload = (event) => {
  if (answering.size) event.preventDefault(); // leaving would stop the answer
};

guarded(async () => {
  const [me] = await Promise.all([get("/api/me"), loadPolicies(), refreshList()]);
  $("#model").append(...me.models.map((name) => new Option(name, name, false, name === me.default_model)));
  $("#watch-option").hidden = !me.may_view_reasoning;
  $("#demo-hint").hidden = me.models.join() !== "demo";
  await openFromAddress();
  ready = true;
  showState();
})();
