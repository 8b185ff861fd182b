// Fills an audit's lanes from its stream of events, which starts at the first and goes on after the last one seen.
import { all } from "./dom.js";
import { count, dollars, duration, entry, statuses } from "./events.js";
import { listen, refresh } from "./live.js";

/** @typedef {import("./events.js").AuditEvent} AuditEvent */

const running = () => ["queued", "running"].includes(document.getElementById("audit")?.dataset.state ?? "");

class Timeline {
  /** @type {Map<string, {start: number, end?: number, tone: string, words: string, seen: Record<string, number>}>} */
  runs = new Map();
  /** @type {AuditEvent[]} */
  waiting = [];
  /** Paid calls count over all runs of a node, and the rest only in its last. */
  paid = { calls: 0, usd: 0 };
  seq = 0;
  /** The server's clock, as of the last event. */
  clock = { server: 0, ours: 0 };
  listening = false;
  stale = false;
  refreshing = false;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    this.lanes = new Map(all(".lane", root).map((lane) => [lane.dataset.node, lane]));
  }

  async follow() {
    if (this.listening) return;
    this.listening = true;
    const [connection] = all("#connection");
    const ticker = setInterval(() => this.tick(), 200);
    await listen(
      () => `${this.root.dataset.events}?after=${this.seq}`,
      (/** @type {AuditEvent} */ e) => this.take(e),
      (connected) => connection.replaceChildren(connected ? "" : "Reconnecting…"),
    );
    clearInterval(ticker);
    if (this.seq === 0) connection.replaceChildren("The events of this audit have been pruned.");
    this.paint();
    this.listening = false;
    if (running()) await refresh();
  }

  /** @param {AuditEvent} e */
  take(e) {
    const time = Date.parse(e.time);
    this.seq = e.seq;
    this.clock = { server: time, ours: performance.now() };
    const run = this.runs.get(e.node ?? "");
    if (e.kind === "node_started") {
      if (run) this.restart(e);
      this.runs.set(e.node ?? "", { start: time, tone: "busy", words: "running", seen: {} });
    } else if (e.kind === "node_ended" && run) {
      const { tone, words } = statuses[e.status ?? "ok"];
      Object.assign(run, { end: time, tone, words: tone === "good" ? "" : words });
    } else if (e.kind === "ended") {
      for (const r of this.runs.values()) if (!r.end) Object.assign(r, { end: time, ...statuses.stopped });
    } else {
      this.waiting.push(e);
      if (run && e.status !== "skipped") run.seen[e.kind] = (run.seen[e.kind] ?? 0) + 1;
      if (e.kind === "model") this.paid.calls++;
      this.paid.usd += e.usage?.cost_usd ?? 0;
    }
    this.stale ||= e.kind.startsWith("node_");
  }

  /** Says so if a node that ended well did nothing.
   * @param {string} node */
  idleWords(node) {
    const seen = this.runs.get(node)?.seen;
    if (this.lanes.get(node)?.closest(".analysts")) return seen?.check ? "" : statuses.skipped.words;
    if (node === "propose" || node === "validate") return document.querySelector("#audit[data-fixes]") ? "" : "no fixes";
    return node === "pr" && !seen?.github ? "nothing written" : "";
  }

  /** A node that runs again finds all anew. Of its last run, what was paid for stays.
   * @param {AuditEvent} e */
  restart(e) {
    this.append(this.waiting.splice(0));
    for (const item of all("li:not(.model, .github)", this.lanes.get(e.node))) item.remove();
    this.waiting.push({ ...e, text: "Resumed." });
  }

  async tick() {
    this.paint();
    if (!this.stale || this.refreshing || !running()) return;
    this.stale = false;
    this.refreshing = true;
    await refresh();
    this.refreshing = false;
  }

  paint() {
    this.append(this.waiting.splice(0));
    const runs = [...this.runs.values()];
    const now = Math.max(Date.now() - 5000, this.clock.server + performance.now() - this.clock.ours);
    const first = Math.min(...runs.map((r) => r.start));
    const length = Math.max(...runs.map((r) => r.end ?? now)) - first || 1;
    for (const [node, lane] of this.lanes) {
      const run = this.runs.get(node ?? "");
      const [name, bar, took] = all("h3, .track i, .took", lane);
      if (!run) {
        took.textContent = running() || this.seq === 0 ? "" : "not reached";
        continue;
      }
      const ms = (run.end ?? now) - run.start;
      const idle = run.tone === "good" && this.idleWords(node ?? "");
      const { tone, words } = idle ? { tone: "idle", words: idle } : run;
      name.className = `state ${tone}`;
      bar.className = tone === "good" ? "open" : tone;
      bar.style.marginLeft = `min(${(100 * (run.start - first)) / length}%, 100% - 6px)`;
      bar.style.width = `max(${(100 * ms) / length}%, 6px)`;
      took.textContent = [words, duration(ms)].filter(Boolean).join(", ");
    }
    if (runs.length > 0) all("#totals")[0].textContent = this.summary(length);
  }

  /** A lane that is scrolled to its end stays there while the audit runs, or to show how an agent ended.
   * @param {AuditEvent[]} events */
  append(events) {
    for (const [node, lane] of this.lanes) {
      const own = events.filter((e) => (e.node ?? "ingest") === node);
      if (own.length === 0) continue;
      const [list] = all("ol", lane);
      const atEnd = list.scrollTop + list.clientHeight >= list.scrollHeight - 8;
      for (const item of own.map(entry)) {
        const earlier = item.dataset.run && all("[data-run]", list).find((li) => li.dataset.run === item.dataset.run);
        if (earlier) earlier.replaceWith(item);
        else list.append(item);
      }
      if (atEnd && (running() || list.querySelector(".violation, .verdict"))) list.scrollTop = list.scrollHeight;
    }
  }

  /** @param {number} ms */
  summary(ms) {
    const [tool, finding, violation] = ["tool", "finding", "violation"].map((kind) =>
      [...this.runs.values()].reduce((sum, run) => sum + (run.seen[kind] ?? 0), 0),
    );
    const spent = this.paid.calls ? [count(tool, "tool call"), count(this.paid.calls, "model call"), dollars(this.paid.usd)] : [];
    return [count(finding, "candidate"), ...spent, violation && count(violation, "guard violation"), duration(ms)].filter(Boolean).join(" · ");
  }
}

for (const root of all("#timeline")) {
  const timeline = new Timeline(root);
  timeline.follow();
  document.addEventListener("acted", () => timeline.follow());
  document.addEventListener("refreshed", () => (running() ? timeline.follow() : timeline.paint()));
}
