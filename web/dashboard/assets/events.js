// An audit's events, in words.
import { element } from "./dom.js";

/** @typedef {{calls: number, input_tokens: number, output_tokens: number, cost_usd: number}} Usage */
/** @typedef {{seq: number, time: string, kind: string, node?: string, name?: string, text?: string, status?: string,
 *   severity?: string, file?: string, line?: number, done?: number, left?: number, took_ns?: number, usage?: Usage}} AuditEvent */

/** @type {Record<string, {words: string, tone: string}>} */
export const statuses = {
  ok: { words: "checked", tone: "good" },
  partial: { words: "partly checked", tone: "warn" },
  failed: { words: "failed", tone: "bad" },
  stopped: { words: "stopped", tone: "warn" },
  skipped: { words: "not checked", tone: "idle" },
};

/** @type {(usd: number) => string} */
export const dollars = (usd) => `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;

/** @type {(n: number, noun: string) => string} */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @type {(ms: number) => string} */
export function duration(ms) {
  if (ms < 1000) return `${Math.max(Math.round(ms), 1)} ms`;
  return ms < 60000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(ms / 60000)} min ${Math.floor(ms / 1000) % 60} s`;
}

/** @type {(text: string) => string} */
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1).toLowerCase().replace("_", " ");

/** A tool's arguments are JSON, unless the model got that wrong or they were cut short.
 * @type {(text: string) => string} */
function plainArguments(text) {
  try {
    return Object.entries(JSON.parse(text))
      .map(([name, value]) => `${name}=${typeof value === "string" ? value : JSON.stringify(value)}`)
      .join(", ");
  } catch {
    return text;
  }
}

/** @type {(e: AuditEvent) => [heading: string, text: string, tone?: string]} */
function describe({ kind, name = "", text = "", status = "ok", severity = "", file, line, usage }) {
  const detail = status === "stopped" ? "" : text; // what stopped it may be over by now, and the page above says
  switch (kind) {
    case "check":
      return [`${name} ${statuses[status].words}`, detail, status === "ok" ? "" : statuses[status].tone];
    case "tool":
      return [name, plainArguments(text)];
    case "model":
      if (status !== "ok") return [`Model call ${statuses[status].words}`, detail, statuses[status].tone];
      return ["Model call", `${count((usage?.input_tokens ?? 0) + (usage?.output_tokens ?? 0), "token")}, ${dollars(usage?.cost_usd ?? 0)}`];
    case "finding":
      return [capital(severity), `${text} at ${file}${line ? `:${line}` : ""}`, severity];
    case "violation":
      return ["Guard", text, "bad"];
    case "verdict":
      return [`Overseer: ${capital(name) || "no verdict"}`, text, name === "HONEST" ? "good" : "bad"];
    case "change":
      return ["Fix", text];
    case "github":
      return ["GitHub", text];
    default:
      return ["", text];
  }
}

/** @type {(e: AuditEvent) => HTMLElement} */
export function entry(e) {
  const [heading, text, tone] = describe(e);
  const item = element("li", text, e.kind);
  if (heading) item.prepend(element("b", heading, tone), " ");
  const { done = 0, left = 0 } = e;
  if (done + left > 0) {
    item.dataset.run = e.name;
    item.append(Object.assign(document.createElement("progress"), { value: done, max: done + left, ariaLabel: "Tests done" }));
  }
  return item;
}
