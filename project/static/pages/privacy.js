// The privacy page: kept reasoning, keys, usage, export and erasure.

import { call } from "./api.js";
import { $, announce, ask, copyOnClick, element, reporting } from "./dom.js";
import { dollars, moment, number } from "./format.js";
import { Listing } from "./listing.js";

// Kept reasoning. The section is absent when the service has no vault.

function source(record) {
  return record.conversation ? element("a", { href: `/?c=${record.conversation}` }, gettext("Open")) : "API";
}

const records = $("#records") && new Listing($("#records"), () => "/api/me/records", [
  [gettext("Kept since"), (record) => moment(record.created_at)],
  [gettext("Expires"), (record) => moment(record.expires_at)],
  [gettext("Times read"), (record) => number(record.reads)],
  [gettext("Model"), (record) => record.model],
  [gettext("Policy"), (record) => record.policy],
  [gettext("Conversation"), source],
]);

async function withdraw() {
  const text = gettext("All your kept reasoning is erased, and your conversations stop keeping more. Your messages stay.");
  if (!(await ask({ title: gettext("Withdraw all kept reasoning?"), text, action: gettext("Withdraw"), danger: true }))) return;
  const { deferred } = await call("DELETE", "/api/me/records");
  await records.refresh();
  const held = interpolate(gettext("Withdrawn. Records that stay until a legal hold ends: %s."), [number(deferred)]);
  $("#withdrawn").textContent = deferred ? held : gettext("Your kept reasoning is erased.");
}

// Keys

function revokeButton(key) {
  if (key.revoked_at) return element("span", { className: "badge" }, gettext("Revoked"));
  const onclick = keys.guarded(async () => {
    const text = interpolate(gettext("Programs that use “%s” stop working at once."), [key.name || key.prefix]);
    if (!(await ask({ title: gettext("Revoke this key?"), text, action: gettext("Revoke"), danger: true }))) return;
    await call("DELETE", `/api/keys/${key.id}`);
    $("#new-key").hidden = true;
    await keys.refresh();
    announce(gettext("Revoked"));
  });
  return element("button", { className: "small", onclick }, gettext("Revoke"));
}

const keys = new Listing($("#keys"), () => "/api/keys", [
  [gettext("Name"), (key) => key.name || "—"],
  [gettext("Key"), (key) => element("code", {}, `${key.prefix}…`)],
  [gettext("Created"), (key) => moment(key.created_at)],
  [element("span", { className: "unseen" }, gettext("Revoke")), revokeButton, "right"],
]);

$("#create-key").onsubmit = keys.guarded(async (event) => {
  event.preventDefault();
  const { key } = await call("POST", "/api/keys", { name: event.target.elements.name.value });
  event.target.reset();
  $("#new-key code").textContent = key;
  $("#new-key").hidden = false;
  $("#new-key button").focus();
  await keys.refresh();
});
copyOnClick($("#new-key button"), () => $("#new-key code").textContent);

// Usage

function cost(row) {
  if (row.cost === null) return gettext("unknown");
  return (row.unpriced ? "≥ " : "") + dollars(row.cost);
}

const usage = new Listing($("#usage"), () => `/api/usage?mine=true&group_by=${$("#group-by").value}`, [
  [element("span", { className: "unseen" }, gettext("Group")), (row) => row[$("#group-by").value] || gettext("Chat page")],
  [gettext("Answers"), (row) => number(row.turns), "right"],
  [gettext("Tokens in"), (row) => number(row.input_tokens), "right"],
  [gettext("Tokens out"), (row) => number(row.output_tokens), "right"],
  [gettext("Of which reasoning"), (row) => number(row.reasoning_tokens), "right"],
  [gettext("Cost"), cost, "right"],
]);
$("#group-by").onchange = () => usage.refresh();

// Erasure

const total = (counts) => number(Object.values(counts).reduce((sum, count) => sum + count, 0));

function showReceipt(receipt) {
  const summary = gettext("Items deleted: %s. Waiting for a legal hold to end: %s.");
  $("#receipt span").textContent = interpolate(summary, [total(receipt.deleted), total(receipt.deferred)]);
  $("#receipt a").href = URL.createObjectURL(new Blob([JSON.stringify(receipt, null, 2)], { type: "application/json" }));
  $("#receipt").hidden = false;
  $("#receipt").focus();
}

$("#erase").onclick = reporting($("#data [role=alert]"), async () => {
  const { username } = $("#erase").dataset;
  const confirm = await ask({
    title: gettext("Erase your data?"),
    text: gettext("Your conversations, explanations and kept reasoning are erased. Your account and keys stay. This cannot be undone."),
    label: interpolate(gettext("Type your username, %s, to confirm"), [username]),
    mustBe: username,
    action: gettext("Erase"),
    danger: true,
  });
  if (!confirm) return;
  showReceipt(await call("POST", "/api/me/erase", { confirm }));
  refreshAll();
});

const listings = [records, keys, usage].filter(Boolean);
const refreshAll = () => listings.forEach((listing) => listing.refresh());
if (records) $("#withdraw").onclick = records.guarded(withdraw);
refreshAll();
