// Buttons, check boxes and forms with data-api="METHOD path" call the JSON API, with data-body and their fields.
import { all, at, toast } from "./dom.js";
import { read, refresh, refreshSwitch } from "./live.js";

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
 * Work that resolves to "leaving" has sent the browser elsewhere, and the control stays busy until then.
 * @type {(control: HTMLElement, work: () => Promise<unknown>) => Promise<void>} */
async function attempt(control, work) {
  if (control.ariaBusy) return;
  const [place] = all(".error", control);
  place?.replaceChildren();
  control.ariaBusy = "true";
  try {
    if ((await work()) === "leaving") return;
  } catch (error) {
    const words = /** @type {Error} */ (error).message.replace(/^[a-z]+\b(?![/._-])/, (word) => word[0].toUpperCase() + word.slice(1));
    if (place) place.textContent = words;
    else toast(words, "bad");
    if (control instanceof HTMLInputElement) control.checked = control.defaultChecked;
    refresh(); // what the page offered may no longer be so
  }
  control.ariaBusy = null;
}

/** @type {(control: HTMLElement) => Promise<"leaving" | undefined>} */
async function call(control) {
  const { api = "", body = "{}", done, then } = control.dataset;
  const [method, path] = api.split(" ");
  const fields = control instanceof HTMLFormElement ? Object.fromEntries(new FormData(control)) : {};
  const headers = { "Content-Type": "application/json" };
  const response = await request(path, { method, headers, body: JSON.stringify({ ...JSON.parse(body), ...fields }) });
  const answer = response.status === 204 ? {} : await response.json();
  const next = response.status === 202 ? `/audits/${answer.id}` : then;
  if (answer.manifest || (next && next !== location.pathname)) {
    if (answer.manifest) createApp(answer);
    else location.assign(next ?? "");
    return "leaving";
  }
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

/** A dialog opens empty, and with what the server says that its decision would do now.
 * @type {(opener: HTMLElement) => Promise<void>} */
async function open({ dataset }) {
  const dialog = /** @type {HTMLDialogElement} */ (document.getElementById(dataset.open ?? ""));
  for (const form of dialog.querySelectorAll("form")) {
    form.reset();
    if (dataset.body) form.dataset.body = dataset.body;
    if (form.dataset.preview) await preview(form);
  }
  for (const error of all(".error", dialog)) error.replaceChildren();
  dialog.showModal();
}

/** @type {(form: HTMLFormElement) => Promise<void>} */
async function preview(form) {
  /** @type {{numbers?: number[]}} */
  const { numbers = [] } = JSON.parse(form.dataset.body ?? "{}");
  const page = await read(`${form.dataset.preview}?${numbers.map((n) => `number=${n}`).join("&")}`).catch(() => {
    throw new Error("that could not be loaded: reload the page to see why");
  });
  const [fresh] = all("main > .preview", page);
  form.dataset.done = fresh.dataset.done;
  all(".preview", form)[0].replaceWith(fresh);
}

document.addEventListener("click", (event) => {
  const control = at(event, "[data-open], [data-close], [data-download], [data-api]:not(form)");
  if (!control) return;
  const { dataset } = control;
  // The second of a double click may fall on whatever has taken the button's place.
  const again = event.detail > 1;
  if (again || !("api" in dataset)) event.preventDefault();
  if (again) return;
  if ("open" in dataset) attempt(control, () => open(control));
  else if ("close" in dataset) control.closest("dialog")?.close();
  else attempt(control, () => ("api" in dataset ? call(control) : download(control)));
});

addEventListener("pageshow", () => {
  for (const control of all('[aria-busy="true"]')) control.ariaBusy = null;
});

document.addEventListener("submit", (event) => {
  const form = at(event, "form[data-api]");
  if (!form) return;
  event.preventDefault();
  attempt(form, () => call(form));
});
