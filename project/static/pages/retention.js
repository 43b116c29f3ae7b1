// The opt-in switch, and the words that say what it means.

import { get, nextOf } from "./api.js";
import { $, ask } from "./dom.js";
import { duration } from "./format.js";

const policies = [];

export async function loadPolicies() {
  for (let url = $("#retain-option").dataset.policies; url; ) {
    const page = await get(url);
    policies.push(...page.results);
    url = nextOf(page);
  }
  $("#policy").append(...policies.map(({ name, default: chosen }) => new Option(name, name, chosen, chosen)));
}

/** What the controls ask for: a policy's name, or false. */
export const chosenPolicy = () => $("#retain").checked && $("#policy").value;

export function showPolicy(name) {
  $("#retain").checked = Boolean(name);
  if (name) $("#policy").value = name;
  else $("#policy").selectedIndex = Math.max(0, $("#policy").selectedIndex);
  // A policy that has been switched off is no longer listed, but its opt-in can still be withdrawn.
  $("#retain-option").hidden = !policies.length && !name;
  $("#policy").hidden = policies.length < 2;
  const policy = policies.find((policy) => policy.name === $("#policy").value);
  $("#retain-terms").textContent = policy ? termsOf(policy, Boolean(name)) : gettext("This policy is no longer offered.");
}

function termsOf(policy, on) {
  const terms = on
    ? gettext("On: reasoning, question and answer are redacted, encrypted and kept for %(time)s. Only appointed reviewers can read them, and each read is logged. Purpose: %(purpose)s")
    : gettext("Off: reasoning is not kept. If you turn this on, appointed reviewers can read a redacted copy, with the question and answer, for %(time)s. Purpose: %(purpose)s");
  return interpolate(terms, { time: duration(policy.keep_seconds), purpose: gettext(policy.purpose || policy.name) }, true);
}

export function confirmWithdrawal() {
  return ask({
    title: gettext("Stop keeping reasoning?"),
    text: gettext("The reasoning already kept from this conversation is erased too. Your messages stay."),
    action: gettext("Stop and erase"),
    danger: true,
  });
}
