// Small pieces that the chat and privacy pages share. Strings given to them always stay text.

import { ApiError } from "./api.js";

export const $ = (selector, root = document) => root.querySelector(selector);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Shows the text in the node, or hides the node if there is none. */
export function show(node, text) {
  node.textContent = text;
  node.hidden = !text;
}

export const announce = (text) => ($("#announcer").textContent = text);

export function showError(node, error) {
  if (!(error instanceof ApiError)) {
    console.error(error);
    show(node, gettext("The connection to the server failed. Check your network and try again."));
  } else if (error.code === "not_authenticated" || error.status === 401) {
    // A new tab, so that whatever was typed here is not lost.
    show(node, gettext("You have been logged out.") + " ");
    node.append(element("a", { href: document.body.dataset.login, target: "_blank" }, gettext("Log in again")));
  } else {
    const id = error.requestId && ` (${interpolate(gettext("request %s"), [error.requestId])})`;
    show(node, interpolate(gettext("That did not work: %s"), [error.message]) + (id ?? ""));
  }
}

/** Wraps an event handler so that its failure is shown in `node`. */
export function reporting(node, action) {
  return async (...options) => {
    node.hidden = true;
    try {
      await action(...options);
    } catch (error) {
      showError(node, error);
    }
  };
}

/** Resolves to null if cancelled; otherwise to true, or with `label` to what was typed. */
export function ask({ title, text = "", action, danger = false, label, value = "", mustBe }) {
  const dialog = $("#dialog");
  const input = $("input", dialog);
  const { accept, cancel } = $("form", dialog).elements;
  $("h2", dialog).textContent = title;
  show($("#dialog-text"), text);
  $("label span", dialog).textContent = label ?? "";
  $("label", dialog).hidden = input.disabled = !label;
  input.value = value;
  input.oninput = () => (accept.disabled = mustBe !== undefined && input.value.trim() !== mustBe);
  input.oninput();
  Object.assign(accept, { textContent: action, className: danger ? "danger" : "primary" });
  cancel.onclick = () => dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  input.select();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? !label || input.value.trim() : null);
  });
}

export function copyOnClick(button, text) {
  const label = $("span", button);
  const resting = label.textContent;
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text());
      label.textContent = gettext("Copied");
    } catch {
      label.textContent = gettext("Select the text to copy it"); // browsers offer no clipboard over plain HTTP
    }
    announce(label.textContent);
    setTimeout(() => (label.textContent = resting), 2000);
  };
}
