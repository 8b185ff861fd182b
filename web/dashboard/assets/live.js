// Keeps a page current: the server renders it again, and the regions marked data-live that differ are swapped in.
import { all } from "./dom.js";

const pollEvery = 3000;

/** A region's markup without its relative times, whose ageing is no reason to disturb a reader.
 * @type {(region: HTMLElement) => string} */
const timeless = (region) => region.outerHTML.replace(/[^<>]*<\/time>/g, "");

/** What the server last sent for each region, and in answer to which request. */
const sent = new Map(all("[data-live]").map((region) => [region.id, { html: timeless(region), turn: 0 }]));
let turns = 0;

/** Reads one of our pages. It leaves for the sign-in page if the session has ended.
 * @type {(url: string) => Promise<Document>} */
export async function read(url) {
  const response = await fetch(url, { redirect: "manual" });
  if (response.type === "opaqueredirect") location.reload();
  if (!response.ok) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** Renews the kill switch alone, from the page that costs least to render. */
export const refreshSwitch = () => refresh("/activity?per_page=1", ["switch", "halt"]);

/** Renews every region, or only those with these IDs. It resolves to whether the server answered.
 * @type {(url?: string, only?: string[]) => Promise<boolean>} */
export async function refresh(url = location.href, only = undefined) {
  const turn = ++turns;
  const page = await read(url).catch(() => null);
  const ages = new Map((page ? all("time", page) : []).map((time) => [time.getAttribute("datetime"), time.textContent]));
  for (const time of all("time")) time.textContent = ages.get(time.getAttribute("datetime")) ?? time.textContent;
  for (const fresh of page ? all("[data-live]", page) : []) {
    const last = sent.get(fresh.id);
    if (!last || last.turn > turn || (only && !only.includes(fresh.id))) continue;
    const html = timeless(fresh);
    sent.set(fresh.id, { html, turn });
    if (html !== last.html) swap(fresh);
  }
  document.dispatchEvent(new Event("refreshed"));
  return page !== null;
}

/** Keeps the focus, and the rows that are open.
 * @type {(fresh: HTMLElement) => void} */
function swap(fresh) {
  const [region] = all(`#${fresh.id}`);
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  const opened = all('.row[aria-expanded="true"]', region);
  const place = all(".row", region).findIndex((row) => row.closest("tr")?.contains(focused) || opened.includes(row));
  for (const { name, value } of fresh.attributes) region.setAttribute(name, value);
  region.replaceChildren(...fresh.childNodes);
  const twin = (/** @type {Element} */ old) =>
    all("a, button, input", region).find((e) => (old.id ? e.id === old.id : e.matches("a") && e.getAttribute("href") === old.getAttribute("href")));
  for (const row of opened) twin(row)?.click();
  if (focused) (twin(focused) ?? all(".row", region)[place])?.focus({ preventScroll: true });
}

/** Listens on a WebSocket, and connects again whenever it drops. It resolves when the server has no more to say.
 * @template T
 * @param {() => string} path
 * @param {(message: T) => void} onMessage
 * @param {(connected: boolean) => void} [onChange]
 */
export async function listen(path, onMessage, onChange) {
  for (let wait = 250; ; wait = Math.min(2 * wait, 8000)) {
    const socket = new WebSocket(location.origin.replace("http", "ws") + path());
    socket.onopen = () => {
      wait = 250;
      onChange?.(true);
    };
    socket.onmessage = (event) => onMessage(JSON.parse(event.data));
    /** @type {CloseEvent} */
    const { code } = await new Promise((resolve) => socket.addEventListener("close", resolve));
    if (code === 1000) return;
    if (code === 1008) return location.reload(); // this is no longer the viewer's to see
    onChange?.(false);
    await new Promise((resolve) => setTimeout(resolve, wait));
  }
}

function poll() {
  const occupied = document.querySelector("dialog[open], .pick :checked") || getSelection()?.toString();
  if (!document.hidden && !occupied && document.querySelector("[data-poll]")) refresh();
}

setInterval(poll, pollEvery);
document.addEventListener("visibilitychange", poll);
addEventListener("focus", poll);
