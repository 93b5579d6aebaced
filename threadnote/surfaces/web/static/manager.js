// Every page works without this file. It saves reloads: it fetches the page that the server
// would have sent anyway, and swaps the parts that changed.

const byId = (id) => document.getElementById(id);
const UNREACHABLE = "The server did not answer. Is `threadnote manage` still running?";
const SIGNED_OUT = "The server has restarted. Open the link that it printed in another tab, and go on here.";
const stops = () => [...document.querySelectorAll("[data-stop]")];
const TYPED_INTO = "[data-action] :is(textarea, input.grow), #live [type=search]";
const POLL_MILLISECONDS = 3000;

async function fetchPage(address, options) {
  const response = await fetch(address, options);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  return { page, address: new URL(response.url), status: response.status };
}

// Focus goes back to the control in the same place, so a keyboard can work down a list.
function swap(page, id) {
  const [old, fresh] = [byId(id), page.getElementById(id)];
  if (!old || !fresh) return false;
  if (old.isEqualNode(fresh)) return true;
  const controls = () => [...old.querySelectorAll("a[href], button, input:not([type=hidden])")];
  const place = controls().indexOf(document.activeElement);
  old.replaceChildren(...fresh.childNodes);
  if (place >= 0) (controls()[place] ?? byId("main")).focus({ preventScroll: true });
  return true;
}

function complain(text) {
  const notice = Object.assign(document.createElement("div"), { className: "notice bad" });
  notice.textContent = text;
  notice.dataset.dismiss = "";
  byId("notice").replaceChildren(notice);
}

// Acting on one item must not lose what is half typed into another. Gives whether all was kept.
function keepingTyped(change) {
  const fields = () => [...document.querySelectorAll(TYPED_INTO)];
  const name = (field) => {
    const ids = [...field.form.elements].filter((it) => it.type === "hidden");
    const lasting = ids.filter((it) => !["revision", "step"].includes(it.name));
    return JSON.stringify([field.name, ...lasting.map((it) => it.value)]);
  };
  const edited = fields().filter((field) => field.value !== field.defaultValue);
  const typed = new Map(edited.map((field) => [name(field), field.value]));
  change();
  const kept = fields().filter((it) => typed.has(name(it)));
  for (const field of kept) {
    field.value = typed.get(name(field));
    field.closest("details")?.setAttribute("open", "");
  }
  return kept.length >= typed.size;
}

async function act(form, button) {
  // A field named "action" hides form.action.
  const target = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const body = new URLSearchParams(new FormData(form, button));
  const stop = stops().indexOf(document.activeElement);
  const { page, address, status } = await fetchPage(target, { method: "POST", body });
  if (status === 401) return complain(SIGNED_OUT);
  if (!page.getElementById("notice")) return complain(`The server refused that (${status}).`);
  // A refusal shows how things stand now, around what was typed.
  if (!page.querySelector(".notice.bad")) form.reset();
  if (keepingTyped(() => swap(page, "main"))) page.querySelector(".notice .field")?.remove();
  document.title = page.title;
  if (address.pathname !== location.pathname) history.pushState(null, "", address);
  swap(page, "notice");
  if (stop >= 0) (stops()[stop] ?? stops().at(-1))?.focus();
}

// By the second click of a double one, the next item's button may have moved under the pointer.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-action] button")) event.preventDefault();
}, true);

// A draft outlives its page, as when the server has restarted and asks to be signed in again.
const DRAFT = `draft ${location.pathname}`;
const draft = document.querySelector("[data-draft][data-kept]");
const unsaved = draft && sessionStorage.getItem(DRAFT);
if (unsaved && !draft.dataset.draft) {
  for (const [name, value] of new URLSearchParams(unsaved)) draft.elements[name].value = value;
  draft.dataset.draft = "unsaved";
}
for (const key of Object.keys(sessionStorage).filter((it) => it.startsWith("draft "))) {
  sessionStorage.removeItem(key);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.matches("[data-draft]")) form.dataset.draft = "";
  if (form === draft) sessionStorage.setItem(DRAFT, new URLSearchParams(new FormData(form)));
  // A model's draft, or a look at every note, can take a minute.
  if (!form.matches("[data-action]") && form.method === "post") form.ariaBusy = "true";
  if (!form.matches("[data-action]")) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  await act(form, event.submitter).catch(() => complain(UNREACHABLE));
  form.ariaBusy = null;
});

// One request at a time: whatever is asked for meanwhile is done once, afterwards.
function coalesced(work) {
  let [busy, again] = [false, false];
  return async function run() {
    again = busy;
    if (busy) return;
    busy = true;
    await work().catch(() => complain(UNREACHABLE));
    busy = false;
    if (again) run();
  };
}

const followForm = coalesced(async () => {
  const form = document.querySelector("[data-live]");
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const { page, address } = await fetchPage(`${form.getAttribute("action")}?${query}`);
  history.replaceState(null, "", address);
  if (!form.dataset.live.split(" ").every((id) => swap(page, id))) location.reload();
});

// The field has the focus, and takes typing, before this script has loaded.
if (byId("q") && byId("q").value !== byId("q").defaultValue) followForm();

document.addEventListener("input", ({ target }) => {
  if (target.form?.matches("[data-live]")) followForm();
  if (target.form?.matches("[data-draft]")) target.form.dataset.draft = "unsaved";
});

// What cannot be refreshed must not go on looking current.
function outOfDate(why) {
  const callout = Object.assign(document.createElement("p"), { className: "callout bad", role: "alert" });
  callout.textContent = `This page is out of date. ${why}`;
  byId("live").replaceChildren(callout);
}

const refresh = coalesced(async () => {
  const { page, status } = await fetchPage(location.href, { headers: { "X-Refresh": "1" } }).catch(() => ({}));
  if (!page) return outOfDate(UNREACHABLE);
  if (status === 401) return outOfDate(SIGNED_OUT);
  keepingTyped(() => swap(page, "live"));
  await new Promise((done) => setTimeout(done, 200));
});

// A browser allows a host few connections, so a hidden tab gives up its stream.
if (document.querySelector("[data-events]")) {
  let events;
  const listen = () => {
    events?.close();
    if (document.hidden) return;
    events = new EventSource(byId("live").dataset.events);
    for (const name of ["change", "run", "test", "test_summary"]) events.addEventListener(name, refresh);
  };
  document.addEventListener("visibilitychange", listen);
  listen();
}

// Another process, such as an agent's, stores its results but sends us no events.
const isInUse = () => document.querySelector("#live .menu[open], #live [type=range]:active");
if (byId("live")) setInterval(() => document.hidden || isInUse() || refresh(), POLL_MILLISECONDS);

function switchTheme() {
  const root = document.documentElement;
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (root.dataset.theme || usual) === "dark" ? "light" : "dark";
  root.dataset.theme = chosen === usual ? "" : chosen;
  localStorage.setItem("theme", root.dataset.theme);
}

function closeMenus(but) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(but);
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("#theme")) switchTheme();
  if (target.closest("[data-dismiss]")) byId("notice").replaceChildren();
  closeMenus(target);
});

function moveAmongRows(event, step) {
  const rows = [...document.querySelectorAll("#q, [data-row], [data-stop]")];
  const place = rows.indexOf(event.target);
  if (place < 0) return;
  event.preventDefault();
  rows[place + step]?.focus();
}

function workDownTheInbox({ key, target, repeat }) {
  const stop = target.closest("[data-stop]");
  if (key === "j" || key === "k") stops()[stops().indexOf(stop) + (key === "j" ? 1 : -1)]?.focus();
  else if (!repeat) [...(stop?.querySelectorAll("[data-key]") ?? [])].find((it) => it.dataset.key === key)?.click();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  // A key that is held down must not decide one item after another.
  if (event.repeat && key === "Enter" && target.closest("[data-action] button")) return event.preventDefault();
  if (key === "Enter" && modified && target.form?.matches("[data-draft]")) {
    target.form.requestSubmit();
  } else if (key === "Escape") {
    closeMenus(null);
    byId("notice").replaceChildren();
  } else if (key === "/" && !modified && !target.matches("input, textarea, select")) {
    event.preventDefault();
    if (byId("q")) byId("q").select();
    else byId("to-search").click();
  } else if ((key === "ArrowDown" || key === "ArrowUp") && !event.isComposing) {
    moveAmongRows(event, key === "ArrowDown" ? 1 : -1);
  } else if (!modified && !target.matches("input, textarea, select")) {
    workDownTheInbox(event);
  }
});

addEventListener("popstate", () => {
  // Only an action that moved to another page makes an entry that we cannot redraw.
  const shown = document.querySelector("[data-path]").dataset.path;
  if (shown !== decodeURIComponent(location.pathname)) location.reload();
});

addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

addEventListener("beforeunload", (event) => {
  if (document.querySelector("[data-draft=unsaved]")) event.preventDefault();
});
