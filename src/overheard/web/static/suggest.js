// Suggest artists under a field. `data-suggest` says what choosing one does:
// "open" their page, "submit" the form, or only "fill" the field.

const PAUSE_MS = 120;

function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function suggestUnder(field, id) {
  const list = element("ul", { id, role: "listbox", ariaLabel: "Artists", hidden: true });
  field.closest(".suggesting").append(list);
  Object.assign(field, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false" });
  field.setAttribute("aria-controls", id);
  let artists = [];
  let active = -1;
  let timer;

  function activate(position) {
    active = position;
    [...list.children].forEach((option, at) => (option.ariaSelected = String(at === active)));
    field.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
  }

  function show(rows) {
    artists = rows.map((row) => row.artist);
    const options = rows.map(({ artist, posts }, at) =>
      element(
        "li",
        { id: `${id}-${at}`, role: "option", onclick: () => choose(artist) },
        element("bdi", {}, artist),
        element("span", { className: "note" }, `${posts.toLocaleString("en")} post${posts === 1 ? "" : "s"}`),
      ),
    );
    list.replaceChildren(...options);
    list.hidden = !rows.length;
    field.ariaExpanded = String(!list.hidden);
    activate(-1);
  }

  function choose(name) {
    show([]);
    field.value = name;
    if (field.dataset.suggest === "open") location.assign(`/artist?${new URLSearchParams({ name })}`);
    if (field.dataset.suggest === "submit") field.form.requestSubmit();
  }

  async function ask() {
    const q = field.value;
    const rows = await fetch(`${location.origin}/api/suggest?${new URLSearchParams({ q, n: 6 })}`)
      .then(async (reply) => (reply.ok ? (await reply.json()).rows : []))
      .catch(() => []);
    if (q === field.value && field === document.activeElement) show(rows);
  }

  field.addEventListener("input", () => {
    activate(-1);
    clearTimeout(timer);
    timer = setTimeout(ask, PAUSE_MS);
  });
  field.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    if (event.key === "ArrowDown") activate(active + 1 < artists.length ? active + 1 : -1);
    else if (event.key === "ArrowUp") activate(active < 0 ? artists.length - 1 : active - 1);
    else if (event.key === "Enter" && active >= 0) choose(artists[active]);
    else if (event.key === "Escape") show([]);
    else return;
    event.preventDefault();
  });
  field.addEventListener("blur", () => show([]));
  // The field must keep the focus, or the list would close before the click lands.
  list.addEventListener("mousedown", (event) => event.preventDefault());
}

document.querySelectorAll("[data-suggest]").forEach((field, at) => suggestUnder(field, `suggestions-${at}`));
