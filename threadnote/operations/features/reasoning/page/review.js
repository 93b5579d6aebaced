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

// The page is a file, made once. Without this, a reload would show what was sent as undecided.
const KEPT = `threadnote ${page.key} ${page.step}`;
const stateOf = (card) => [card.dataset.atom, [card.dataset.decision, commentOn(card).value, card.dataset.bulk]];

function restore() {
  const kept = JSON.parse(sessionStorage.getItem(KEPT) ?? "{}");
  for (const card of cards.filter((it) => Object.hasOwn(kept, it.dataset.atom))) {
    const [decision, comment, bulk] = kept[card.dataset.atom];
    decide(card, decision);
    commentOn(card).value = comment;
    card.dataset.bulk = bulk ?? "";
  }
}

function tally() {
  sessionStorage.setItem(KEPT, JSON.stringify(Object.fromEntries(cards.map(stateOf))));
  const [approved, rejected, pending] = ["approved", "rejected", "pending"].map((it) => having(it).length);
  byId("tally").textContent = `${approved} approved · ${rejected} rejected · ${pending} undecided`;
  byId("outcome").textContent = "";
  byId("rest").disabled = !pending;
  byId("send").disabled = !approved && !rejected;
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
    inBulk: approved.filter((card) => card.dataset.bulk).map((card) => card.dataset.atom),
    comments: Object.fromEntries(approved.map((card) => [card.dataset.atom, commentOn(card).value])),
    rejections: rejected.map((card) => ({ nodeId: card.dataset.atom, feedback: commentOn(card).value })),
  });
}

async function post(body) {
  // As plain text it needs no preflight.
  const signal = AbortSignal.timeout(POST_MILLISECONDS);
  const response = await fetch(page.callback, { method: "POST", body, signal });
  if (!response.ok) throw new Error(response.statusText);
  const { outdated = [] } = await response.json();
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

async function send() {
  const unsettled = having("pending").find((card) => commentOn(card).value.trim());
  if (unsettled) {
    commentOn(unsettled).focus();
    byId("outcome").textContent = `Not sent: ${unsettled.dataset.atom} has a comment. Approve or reject it, so that the comment goes too.`;
    return;
  }
  const body = review();
  byId("outcome").textContent = "Sending…";
  byId("outcome").textContent = page.callback
    ? await post(body).catch(() => download(body))
    : download(body);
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
  commentOn(card).addEventListener("input", tally);
  for (const button of all("button", card)) {
    button.addEventListener("click", () => {
      decide(card, button.value);
      card.dataset.bulk = "";
      tally();
      if (button.value === "rejected") commentOn(card).focus();
    });
  }
}
for (const button of all("[data-zoom]")) {
  const { zoom } = button.dataset;
  button.addEventListener("click", () => zoomTo(zoom === "fit" ? fittingScale() : scale * zoom));
}
byId("rest").addEventListener("click", () => {
  for (const card of having("pending")) {
    decide(card, "approved");
    card.dataset.bulk = "yes";
  }
  tally();
});
byId("send").addEventListener("click", send);
byId("theme").addEventListener("click", switchTheme);
restore();
tally();
zoomTo(Math.max(READABLE, Math.min(1, (byId("canvas").offsetWidth - 16) / svg.viewBox.baseVal.width)));
