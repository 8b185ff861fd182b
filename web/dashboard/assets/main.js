import "./actions.js";
import "./charts.js";
import "./keys.js";
import "./lists.js";
import "./timeline.js";
import { listen, refreshSwitch } from "./live.js";

listen(
  () => "/api/kill-switch/events",
  (/** @type {{set_at: string}} */ setting) => {
    const shown = document.getElementById("switch")?.dataset.at ?? "";
    if (Date.parse(shown) !== Date.parse(setting.set_at)) refreshSwitch();
  },
);

document.getElementById("theme")?.addEventListener("click", () => {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = system === "dark" ? "light" : "dark";
  root.dataset.theme = root.dataset.theme === other ? "system" : other;
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS
  document.cookie = `sentinel_theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
  document.dispatchEvent(new Event("theme"));
});
