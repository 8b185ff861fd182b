// Keyboard shortcuts. An element with data-key is used by that key, or by "g" and then a key.
import { all, at } from "./dom.js";

let prefix = "";

const currentRow = () => document.activeElement?.closest("tr");

/** @type {(step: number) => void} */
function move(step) {
  const links = all("a.row");
  const row = currentRow();
  const own = row?.querySelector("a.row") ?? row?.previousElementSibling?.querySelector("a.row"); // from within an open row
  const from = links.indexOf(/** @type {HTMLElement} */ (own));
  links[from < 0 ? 0 : from + step]?.focus();
}

/** Reports whether the keys mean anything here.
 * @type {(keys: string) => boolean} */
function press(keys) {
  const target = all("[data-key]").find((e) => e.dataset.key === keys && !e.closest("[hidden]"));
  const row = currentRow();
  if (keys === "j" || keys === "k") move(keys === "j" ? 1 : -1);
  else if (keys === "x" && row) all(".pick input", row)[0]?.click();
  else if (target instanceof HTMLInputElement) target.focus();
  else if (target) target.click();
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  const writing = at(event, 'input:not([type="checkbox"]), select, textarea, dialog');
  if (writing || event.metaKey || event.ctrlKey || event.altKey) return;
  const keys = prefix + event.key;
  prefix = keys === "g" ? keys : "";
  if (press(keys)) event.preventDefault();
});
