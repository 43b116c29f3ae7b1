// The opt-in switch, and the words that say what it means.

import { get, nextOf } from "./api.js";
import { $, ask } from "./dom.js";
import { duration } from "./format.js";

const FIRST_PURPOSE = gettext_noop("Finding and fixing faults in answers");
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
  // Operators write their own purposes. This one is the first policy's, which every installation has.
  const purpose = policy.purpose === FIRST_PURPOSE ? gettext(FIRST_PURPOSE) : policy.purpose || policy.name;
  const terms = on
    ? gettext("On: reasoning, question and answer are kept for %(time)s, redacted and encrypted. Appointed reviewers can read them; each read is logged. Purpose: %(purpose)s")
    : gettext("Off. If on, appointed reviewers can read redacted reasoning, questions and answers for %(time)s. Purpose: %(purpose)s");
  return interpolate(terms, { time: duration(policy.keep_seconds), purpose }, true);
}

export function confirmWithdrawal() {
  return ask({
    title: gettext("Stop keeping reasoning?"),
    text: gettext("The reasoning already kept from this conversation is erased too. Your messages stay."),
    action: gettext("Stop and erase"),
    danger: true,
  });
}
