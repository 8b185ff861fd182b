// Filters that apply as they change, rows that open in place, and the selection of findings.
import { all, at, element, toast } from "./dom.js";
import { read, refresh } from "./live.js";

let typing = 0;

/** @type {(form: HTMLFormElement) => Promise<void>} */
async function applyFilters(form) {
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) {
    if (name === "state" ? value !== "open" : value) query.set(name, String(value)); // an empty state means any
  }
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  if (!(await refresh())) toast("The list could not be loaded: reload the page to see why.", "bad");
}

for (const type of ["input", "submit"]) {
  document.addEventListener(type, (event) => {
    const form = at(event, "form.filters");
    if (!(form instanceof HTMLFormElement)) return;
    event.preventDefault();
    clearTimeout(typing);
    typing = setTimeout(() => applyFilters(form), at(event, '[type="search"]') ? 200 : 0);
  });
}

/** @type {(link: HTMLAnchorElement, row: HTMLTableRowElement) => Promise<void>} */
async function toggle(link, row) {
  const opening = link.ariaExpanded === "false";
  link.ariaExpanded = String(opening);
  if (!opening) return row.nextElementSibling?.remove();
  const below = element("tr", "");
  const cell = /** @type {HTMLTableCellElement} */ (below.appendChild(element("td", "")));
  cell.colSpan = [...row.cells].filter((c) => c.offsetWidth > 0).length;
  cell.append(element("div", "Loading…", "detail muted"));
  row.after(below);
  const page = await read(link.href).catch(() => null);
  if (!page) return location.assign(link.href);
  cell.replaceChildren(...all(".detail", page));
  const own = Object.assign(element("a", "Open on its own page"), { href: link.href });
  all(".about", cell)[0]?.append(own);
}

document.addEventListener("click", (event) => {
  const row = at(event, "tr");
  const link = row?.querySelector("a.row");
  if (!(link instanceof HTMLAnchorElement && row instanceof HTMLTableRowElement)) return;
  if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  const control = at(event, "a, button, .pick");
  if (!control && !getSelection()?.toString()) link.click();
  else if (control === link && link.ariaExpanded) {
    event.preventDefault();
    toggle(link, row);
  }
});

document.addEventListener("change", (event) => {
  if (!at(event, ".pick")) return;
  const [every, ...boxes] = /** @type {HTMLInputElement[]} */ (all(".pick input"));
  if (event.target === every) for (const box of boxes) box.checked = every.checked;
  const chosen = boxes.filter((box) => box.checked);
  every.checked = chosen.length === boxes.length;
  every.indeterminate = chosen.length > 0 && !every.checked;
  all("#bulk")[0].hidden = chosen.length === 0;
  all("#bulk b")[0].textContent = `${chosen.length} selected`;
  for (const button of all("#bulk button")) {
    const numbers = chosen.filter((box) => box.classList.contains(`is-${button.dataset.for}`)).map((box) => Number(box.value));
    button.hidden = numbers.length === 0;
    const [one, many] = button.dataset.counted?.split("|") ?? [];
    if (many) button.textContent = numbers.length === 1 ? one : many.replace("#", String(numbers.length));
    button.dataset.body = JSON.stringify({ numbers });
  }
});
