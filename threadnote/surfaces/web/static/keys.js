// The keyboard, the menus and the theme.

const byId = (id) => document.getElementById(id);
export const stops = () => [...document.querySelectorAll("[data-stop]")];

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
  if (key === "Enter" && modified && target.form?.matches("[data-editor], .pitfall")) {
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
