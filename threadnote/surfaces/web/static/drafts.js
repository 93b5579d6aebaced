// Typed words are kept in the browser until the server says that it has stored them. This one
// mechanism serves every form: a draft outlives a redrawing, a reload, a new tab and a restart.

const PREFIX = "draft ";
const KEPT_MILLISECONDS = 7 * 24 * 3600 * 1000;

const keyOf = (form) => PREFIX + form.dataset.draft;
const read = (key) => JSON.parse(localStorage.getItem(key) ?? "null")?.fields ?? {};
const keys = () => Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
const forms = () => [...document.querySelectorAll("form[data-draft]")];
const isEditor = (form) => form.matches("[data-editor]");

function write(key, fields) {
  if (Object.keys(fields).length) localStorage.setItem(key, JSON.stringify({ at: Date.now(), fields }));
  else localStorage.removeItem(key);
}

// An editor is kept whole, with the version that it was opened at, so that saving a restored draft
// cannot overwrite a later change unseen. Of any other form, only the edited fields are kept.
function fieldsOf(form) {
  const named = [...form.querySelectorAll(":is(input, textarea, select)[name]:not([readonly])")];
  if (isEditor(form)) return named.filter((it) => it.type !== "radio" || it.checked);
  return named.filter((it) => it.matches("textarea, input:not([type])") && it.value !== it.defaultValue);
}

function keep(form) {
  write(keyOf(form), Object.fromEntries(fieldsOf(form).map((it) => [it.name, it.value])));
}

function restore(form) {
  const kept = Object.entries(read(keyOf(form)));
  for (const [name, value] of kept) {
    const field = form.elements[name];
    if (!field || field.value === value) continue;
    field.value = value;
    field.closest?.("details")?.setAttribute("open", "");
  }
  return kept.length > 0;
}

// Drop the drafts that a notice says were stored, or were of notes that are now erased.
export function dropSaved(notice) {
  const [name, ...saved] = JSON.parse(notice?.dataset.saved ?? "[]");
  const erased = JSON.parse(notice?.dataset.erased ?? "[]");
  for (const key of keys().filter((it) => erased.some((id) => it.includes(id)))) localStorage.removeItem(key);
  if (!name) return;
  write(PREFIX + name, Object.fromEntries(Object.entries(read(PREFIX + name)).filter(([it]) => saved.length && !saved.includes(it))));
  for (const form of forms().filter((it) => it.dataset.draft === name)) {
    for (const field of fieldsOf(form).filter((it) => saved.includes(it.name))) field.value = field.defaultValue;
  }
}

// Run a change to the page, and fill its new forms. Gives the words that lost their form.
export function keepingDrafts(change) {
  const before = new Map(forms().filter((it) => !isEditor(it)).map((it) => [it, fieldsOf(it).map((field) => field.value)]));
  change();
  const present = new Set(forms().map(keyOf));
  for (const form of forms().filter((it) => !before.has(it) && !isEditor(it))) restore(form);
  return [...before].filter(([form]) => !present.has(keyOf(form))).flatMap(([, words]) => words).join("\n");
}

export const typedObjection = () => [...document.querySelectorAll("[name=comment]")].find((it) => it.value.trim());

export function startDrafts() {
  for (const key of keys()) {
    if (!(JSON.parse(localStorage.getItem(key)).at > Date.now() - KEPT_MILLISECONDS)) localStorage.removeItem(key);
  }
  dropSaved(document.querySelector("#notice .notice"));
  for (const form of forms()) {
    // The server's answer to a post is newer than the draft, and so is typing that beat this script.
    const isTyped = [...form.querySelectorAll("textarea")].some((it) => it.value !== it.defaultValue);
    if (form.dataset.editor === "posted" || isTyped) keep(form);
    else if (restore(form)) form.querySelector("[data-restored]")?.removeAttribute("hidden");
  }
  document.addEventListener("input", ({ target }) => target.form?.matches("[data-draft]") && keep(target.form));
  document.addEventListener("click", ({ target }) => {
    const form = target.closest("[data-discard]")?.closest("form");
    if (form) localStorage.removeItem(keyOf(form));
  });
}
