"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const page = document.body.dataset;
const svg = document.querySelector(".diagram");
const cards = all(".atom");
const nodes = new Map(all(".node").map((node) => [node.dataset.node, node]));
const commentOn = (card) => card.querySelector("input");
const having = (decision) => cards.filter((card) => card.dataset.decision === decision);

// A whole-graph view of a large graph cannot be read, so the first view stops at this scale.
const READABLE = 0.7;
const POST_MILLISECONDS = 8000;
let scale = 1;

function zoomTo(wanted) {
  scale = Math.min(2, Math.max(0.02, wanted));
  svg.setAttribute("width", svg.viewBox.baseVal.width * scale);
  svg.setAttribute("height", svg.viewBox.baseVal.height * scale);
}

function fittingScale() {
  const { width, height } = svg.viewBox.baseVal;
  const canvas = byId("canvas");
  return Math.min(1, (canvas.offsetWidth - 16) / width, (canvas.offsetHeight - 16) / height);
}

function select(card) {
  const id = card.dataset.atom;
  all(".selected").forEach((each) => each.classList.remove("selected"));
  for (const each of [card, nodes.get(id)]) {
    each.classList.add("selected");
    each.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
  for (const edge of all(".edge")) {
    edge.classList.toggle("near", edge.dataset.source === id || edge.dataset.target === id);
  }
}

function addMark(node) {
  const make = (name) => document.createElementNS(svg.namespaceURI, name);
  const [mark, circle, sign] = ["g", "circle", "text"].map(make);
  mark.setAttribute("class", "mark");
  circle.setAttribute("r", 9);
  sign.setAttribute("y", 4);
  mark.append(circle, sign);
  node.append(mark);
}

function decide(card, decision) {
  const node = nodes.get(card.dataset.atom);
  node.classList.replace(card.dataset.decision, decision);
  node.querySelector(".mark text").textContent = decision === "approved" ? "✓" : "✕";
  card.dataset.decision = decision;
  all("button", card).forEach((it) => it.setAttribute("aria-pressed", it.value === decision));
}

// `standing` is what the store had when this file was last written. `mine` is what was done in this
// browser, in any tab, and is kept until the store has caught up with it.
const KEPT = `threadnote ${page.key} ${page.step}`;
const UNDECIDED = { decision: "pending", comment: "" };
const recorded = Object.entries(JSON.parse(byId("decisions").textContent));
const standing = new Map(recorded.filter(([, it]) => it.edited <= Number(page.step)));
let mine = new Map();

function restore() {
  mine = new Map(JSON.parse(localStorage.getItem(KEPT) ?? "[]"));
  show();
}

function show() {
  for (const [atom, it] of mine) {
    const stands = standing.get(atom);
    if (stands && (it.bulk || (stands.at >= it.at && !stands.bulk))) mine.delete(atom);
  }
  for (const card of cards) {
    const { decision, comment } = mine.get(card.dataset.atom) ?? standing.get(card.dataset.atom) ?? UNDECIDED;
    decide(card, decision);
    commentOn(card).value = comment;
  }
}

function keep() {
  if (mine.size) localStorage.setItem(KEPT, JSON.stringify([...mine]));
  else localStorage.removeItem(KEPT);
  tally();
}

function note(card, { bulk = false } = {}) {
  mine.set(card.dataset.atom, { decision: card.dataset.decision, comment: commentOn(card).value, bulk, at: Date.now() });
}

function tally() {
  const [approved, rejected, pending] = ["approved", "rejected", "pending"].map((it) => having(it).length);
  const unsent = [...mine.values()].filter((it) => !it.sent && it.decision !== "pending").length;
  byId("tally").textContent = `${approved} approved · ${rejected} rejected · ${pending} undecided${unsent ? ` · ${unsent} not sent` : ""}`;
  byId("outcome").textContent = "";
  byId("rest").disabled = !pending;
  byId("send").disabled = !approved && !rejected;
}

// Only what was decided here, one atom at a time, may replace a decision made elsewhere. An
// approval that is sent a second time must not replace a rejection that came in between.
function givesWay(card) {
  const it = mine.get(card.dataset.atom);
  return !it || it.bulk || (it.sent && it.decision === "approved");
}

function review() {
  const [approved, rejected] = [having("approved"), having("rejected")];
  const whole = approved.length === cards.length ? "APPROVED" : "PENDING";
  return JSON.stringify({
    sessionId: page.session,
    graphKey: page.key,
    step: Number(page.step),
    status: rejected.length ? "NEEDS_REVISION" : whole,
    timestamp: new Date().toISOString(),
    approvedNodes: approved.map((card) => card.dataset.atom),
    inBulk: [...approved, ...rejected].filter(givesWay).map((card) => card.dataset.atom),
    comments: Object.fromEntries(approved.map((card) => [card.dataset.atom, commentOn(card).value])),
    rejections: rejected.map((card) => ({ nodeId: card.dataset.atom, feedback: commentOn(card).value })),
  });
}

async function post(body) {
  // As plain text it needs no preflight.
  const signal = AbortSignal.timeout(POST_MILLISECONDS);
  const response = await fetch(page.callback, { method: "POST", body, signal });
  if (!response.ok) throw new Error(response.statusText);
  const { outdated = [], standing: others = {} } = await response.json();
  for (const atom of outdated) mine.delete(atom);
  for (const [atom, [decision, comment]] of Object.entries(others)) {
    if (!outdated.includes(atom)) standing.set(atom, { decision, comment, at: Date.now() });
  }
  if (!outdated.length) return "Sent. Tell your agent to check the approval.";
  return `Sent, except for ${outdated.join(", ")}: changed since this page was made.`;
}

function download(body) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([body], { type: "application/json" }));
  link.download = `aot-approval-${Date.now()}.json`;
  link.click();
  return `Saved as ${link.download}. Leave it in your downloads folder, and tell your agent to check the approval.`;
}

// Gives whether it stopped: a comment on an undecided atom may be an objection.
function stopAtComment(what) {
  const card = having("pending").find((it) => commentOn(it).value.trim());
  if (!card) return false;
  commentOn(card).focus();
  byId("outcome").textContent = `${what}: ${card.dataset.atom} has a comment. Approve or reject it first.`;
  return true;
}

async function send() {
  if (stopAtComment("Not sent")) return;
  const body = review();
  byId("outcome").textContent = "Sending…";
  const said = page.callback ? await post(body).catch(() => download(body)) : download(body);
  for (const each of mine.values()) each.sent = true;
  show();
  keep();
  byId("outcome").textContent = said;
}

function switchTheme() {
  const root = document.documentElement.dataset;
  const isDark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = isDark ? "light" : "dark";
}

for (const card of cards) {
  addMark(nodes.get(card.dataset.atom));
  decide(card, card.dataset.decision);
  card.addEventListener("focusin", () => select(card));
  commentOn(card).addEventListener("input", () => {
    note(card);
    keep();
  });
  for (const button of all("button", card)) {
    button.addEventListener("click", () => {
      decide(card, button.value);
      note(card);
      keep();
      if (button.value === "rejected") commentOn(card).focus();
    });
  }
}
for (const button of all("[data-zoom]")) {
  const { zoom } = button.dataset;
  button.addEventListener("click", () => zoomTo(zoom === "fit" ? fittingScale() : scale * zoom));
}
byId("rest").addEventListener("click", () => {
  if (stopAtComment("Nothing was approved")) return;
  for (const card of having("pending")) {
    decide(card, "approved");
    note(card, { bulk: true });
  }
  keep();
});
byId("send").addEventListener("click", send);
byId("theme").addEventListener("click", switchTheme);
addEventListener("storage", () => {
  restore();
  tally();
});
restore();
keep();
zoomTo(Math.max(READABLE, Math.min(1, (byId("canvas").offsetWidth - 16) / svg.viewBox.baseVal.width)));
