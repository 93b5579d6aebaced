// Every page works without this file. It saves reloads: it fetches the page that the server would
// have sent anyway, after an action and every few seconds, and redraws what changed.

import { dropSaved, keepingDrafts, startDrafts, typedObjection } from "./drafts.js";
import { stops } from "./keys.js";
import { redraw } from "./redraw.js";

const byId = (id) => document.getElementById(id);
const UNREACHABLE = "The server did not answer. Is threadnote manage still running?";
const SIGNED_OUT = "The server has restarted. Open the link that it printed. What you typed is kept.";
const pause = () => (document.querySelector("[data-pending]") ? 300 : 3000);
const LONGEST_PAUSE = 10000;
const SETTLING_MILLISECONDS = 600;

// How many requests the person has under way, and has made. A refresh must not overtake one.
const asked = { open: 0, made: 0 };

async function fetchPage(address, options) {
  const response = await fetch(address, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return { page, address: new URL(response.url), status: response.status };
}

async function asking(work) {
  asked.open++;
  asked.made++;
  await work().catch(() => tell(UNREACHABLE));
  asked.open--;
  pollIn(pause());
}

// Gives the typed words whose form is no longer on the page.
function show(page) {
  document.title = page.title;
  byId("outdated").hidden = true;
  return keepingDrafts(() => redraw(byId("main"), page.getElementById("main")));
}

function tell(text, typed) {
  const notice = byId("blank-notice").content.firstElementChild.cloneNode(true);
  notice.querySelector("p").textContent = text;
  if (typed) notice.querySelector("textarea").value = typed;
  else notice.querySelector(".field").remove();
  byId("notice").replaceChildren(notice);
}

async function act(form, button) {
  // A field named "action" hides form.action.
  const target = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const body = new URLSearchParams(new FormData(form, button));
  const [focused, label] = [document.activeElement, document.activeElement.textContent];
  const stop = stops().indexOf(focused.closest("[data-stop]"));
  const { page, address, status } = await fetchPage(target, { method: "POST", body });
  if (status === 401) return tell(SIGNED_OUT);
  if (!page.getElementById("notice")) return tell(`The server refused that (${status}).`);
  dropSaved(page.querySelector(".notice"));
  history[address.pathname === location.pathname ? "replaceState" : "pushState"](null, "", address);
  show(page);
  if (form.isConnected) page.querySelector(".notice .field")?.remove();
  byId("notice").replaceChildren(...page.getElementById("notice").childNodes);
  // The focus goes to the next item, never to its button, which a second Enter would press.
  if (focused.isConnected && focused.textContent === label) return;
  const next = stop < 0 ? undefined : (stops()[stop] ?? stops().at(-1));
  (next ?? byId("main")).focus({ preventScroll: !next });
}

// By the second click of a double one, the next item's button may have moved under the pointer.
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-action] button");
  if (button && (event.detail > 1 || button.ariaDisabled)) event.preventDefault();
}, true);

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("[data-action]")) {
    // A model's draft, or a look at every note, can take a minute.
    if (form.method === "post") form.ariaBusy = "true";
    return;
  }
  event.preventDefault();
  if (form.ariaBusy) return;
  const objection = form.matches(".approve-all") && typedObjection();
  if (objection) {
    objection.closest("details").open = true;
    objection.focus();
    return tell("You typed an objection, so nothing was approved. Send it, or clear it.");
  }
  form.ariaBusy = "true";
  await asking(() => act(form, event.submitter));
  form.ariaBusy = null;
});

// One request at a time: whatever is asked for meanwhile is done once, afterwards.
function coalesced(work) {
  let [busy, again] = [false, false];
  return async function run() {
    again = busy;
    if (busy) return;
    busy = true;
    await work();
    busy = false;
    if (again) await run();
  };
}

function addressOf(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  // A slider at its end stands for the latest version, whichever that becomes.
  for (const it of form.querySelectorAll("[type=range]")) if (it.value === it.max) query.delete(it.name);
  return `${form.getAttribute("action")}?${query}`;
}

const followForm = coalesced(() => asking(async () => {
  const form = document.querySelector("[data-live]");
  const wanted = addressOf(form);
  const { page, address, status } = await fetchPage(wanted);
  if (status === 401) return tell(SIGNED_OUT);
  history.replaceState(null, "", address);
  // If the form has moved on meanwhile, the request that follows draws it.
  if (addressOf(form) === wanted) show(page);
}));

document.addEventListener("input", ({ target }) => target.form?.matches("[data-live]") && followForm());

// The inbox opens at the first tray that has anything. It must not turn to another under a typist.
document.addEventListener("input", ({ target }) => {
  const tray = target.closest("[data-address]");
  if (!tray) return;
  asked.made++;
  history.replaceState(null, "", tray.dataset.address);
});

// What cannot be refreshed must not go on looking current.
function outOfDate(why) {
  byId("outdated").textContent = `This page is out of date. ${why}`;
  byId("outdated").hidden = false;
}

// A button that has just moved, or now decides about something else, waits until it can be seen.
function settling(change) {
  const buttons = () => [...document.querySelectorAll("#main [data-action] button")];
  const stateOf = (it) => {
    const hidden = [...it.form.querySelectorAll("[type=hidden]")].map((field) => field.value);
    return JSON.stringify([it.getBoundingClientRect().top, it.value, hidden]);
  };
  const before = new Map(buttons().map((it) => [it, stateOf(it)]));
  change();
  const changed = buttons().filter((it) => before.get(it) !== stateOf(it));
  for (const button of changed) button.ariaDisabled = "true";
  setTimeout(() => changed.forEach((button) => (button.ariaDisabled = null)), SETTLING_MILLISECONDS);
}

const refresh = coalesced(async () => {
  if (asked.open || document.hidden || !document.querySelector("[data-follows]")) return;
  const made = asked.made;
  const { page, address, status } = await fetchPage(location.href, { headers: { "X-Refresh": "1" } }).catch(() => ({}));
  if (made !== asked.made || document.querySelector("#main :active")) return;
  if (status === 401) return outOfDate(SIGNED_OUT);
  if (!page?.getElementById("main")) return outOfDate(UNREACHABLE);
  // An editor stays, even if its note is gone: saving then makes a new note of the text.
  if (document.querySelector("[data-editor]") && !page.querySelector("[data-editor]")) return;
  if (address.search !== location.search) history.replaceState(null, "", address);
  settling(() => {
    const typed = show(page);
    if (typed) tell("What you were typing about has been settled elsewhere.", typed);
  });
  await new Promise((done) => setTimeout(done, 200));
});

// Another process, such as an agent's, changes the store and sends us no events. A slow page is
// asked for less often, so that an open tab takes little of the server's time.
async function poll() {
  const started = performance.now();
  await refresh();
  pollIn(Math.max(pause(), Math.min(10 * (performance.now() - started - 200), LONGEST_PAUSE)));
}

let timer;
function pollIn(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(poll, milliseconds);
}

// A browser allows a host few connections, so a hidden tab gives up its stream.
let events;
function listen() {
  events?.close();
  const source = document.querySelector("[data-events]")?.dataset.events;
  if (document.hidden || !source) return;
  events = new EventSource(source);
  for (const name of ["change", "run", "test", "test_summary"]) events.addEventListener(name, refresh);
}

document.addEventListener("visibilitychange", () => {
  listen();
  refresh();
});

addEventListener("popstate", () => {
  // Only an action that moved to another page makes an entry that we cannot redraw.
  const shown = document.querySelector("[data-path]").dataset.path;
  if (shown !== decodeURIComponent(location.pathname)) location.reload();
});

addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

startDrafts();
listen();
pollIn(pause());
// The field has the focus, and takes typing, before this script has loaded.
if (byId("q") && byId("q").value !== byId("q").defaultValue) followForm();
