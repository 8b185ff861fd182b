// Buttons, check boxes and forms with data-api="METHOD path" call the JSON API, with data-body and their fields.
import { all, at, toast } from "./dom.js";
import { refresh, refreshSwitch } from "./live.js";

/** Fetches, and throws the API's own words if it refuses.
 * @type {(url: string, options?: RequestInit) => Promise<Response>} */
async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("Sentinel does not answer: try again in a moment");
  });
  if (response.status === 401) location.reload();
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new Error(answer.error ?? `the request failed with status ${response.status}`);
}

/** Does one piece of work at a time for a control, and shows its failure beside it.
 * @type {(control: HTMLElement, work: () => Promise<void>) => Promise<void>} */
async function attempt(control, work) {
  if (control.ariaBusy) return;
  const [place] = all(".error", control);
  place?.replaceChildren();
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    const words = /** @type {Error} */ (error).message.replace(/^[a-z]+\b(?![/._-])/, (word) => word[0].toUpperCase() + word.slice(1));
    if (place) place.textContent = words;
    else toast(words, "bad");
    if (control instanceof HTMLInputElement) control.checked = control.defaultChecked;
  }
  control.ariaBusy = null;
}

/** @type {(control: HTMLElement) => Promise<void>} */
async function call(control) {
  const { api = "", body = "{}", done, then } = control.dataset;
  const [method, path] = api.split(" ");
  const fields = control instanceof HTMLFormElement ? Object.fromEntries(new FormData(control)) : {};
  const headers = { "Content-Type": "application/json" };
  const response = await request(path, { method, headers, body: JSON.stringify({ ...JSON.parse(body), ...fields }) });
  const answer = response.status === 204 ? {} : await response.json();
  if (answer.manifest) return createApp(answer);
  const next = response.status === 202 ? `/audits/${answer.id}` : then;
  if (next && next !== location.pathname) return location.assign(next);
  control.closest("dialog")?.close();
  if (control instanceof HTMLFormElement) control.reset();
  await (path === "/api/kill-switch" ? refreshSwitch() : refresh());
  document.dispatchEvent(new Event("acted"));
  if (done) toast(done);
}

/** GitHub takes an App's manifest only as a form that the browser posts.
 * @type {(app: {action: string, manifest: string}) => void} */
function createApp({ action, manifest }) {
  const form = Object.assign(document.createElement("form"), { action, method: "post", hidden: true });
  form.append(Object.assign(document.createElement("input"), { name: "manifest", value: manifest }));
  document.body.appendChild(form).submit();
}

/** Unlike a plain link, this can say why there is no file.
 * @type {(link: HTMLElement) => Promise<void>} */
async function download(link) {
  const response = await request(link.getAttribute("href") ?? "");
  const name = /filename="?([^"]+)/.exec(response.headers.get("Content-Disposition") ?? "")?.[1];
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name ?? "" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** @type {(opener: HTMLElement) => void} */
function open({ dataset }) {
  const dialog = /** @type {HTMLDialogElement} */ (document.getElementById(dataset.open ?? ""));
  for (const form of all("form", dialog)) if (dataset.body) form.dataset.body = dataset.body;
  for (const error of all(".error", dialog)) error.replaceChildren();
  dialog.showModal();
}

document.addEventListener("click", (event) => {
  const control = at(event, "[data-open], [data-close], [data-download], [data-api]:not(form)");
  if (!control) return;
  if ("open" in control.dataset) open(control);
  else if ("close" in control.dataset) control.closest("dialog")?.close();
  else if ("api" in control.dataset) attempt(control, () => call(control));
  else {
    event.preventDefault();
    attempt(control, () => download(control));
  }
});

document.addEventListener("submit", (event) => {
  const form = at(event, "form[data-api]");
  if (!form) return;
  event.preventDefault();
  attempt(form, () => call(form));
});
