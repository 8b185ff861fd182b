/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
export const all = (selector, within = document) => [.../** @type {NodeListOf<HTMLElement>} */ (within.querySelectorAll(selector))];

/** The nearest element at or around the event's target that matches.
 * @type {(event: Event, selector: string) => HTMLElement | null} */
export const at = (event, selector) => (event.target instanceof Element ? event.target.closest(selector) : null);

/** Makes an element that holds only text, without the marks that would reorder it.
 * @type {(tag: string, text: string, className?: string) => HTMLElement} */
export const element = (tag, text, className = "") =>
  Object.assign(document.createElement(tag), { className, textContent: text.replace(/\p{Bidi_Control}/gu, "\ufffd") });

let toastTimer = 0;

/** @type {(text: string, tone?: string) => void} */
export function toast(text, tone = "") {
  const [box] = all("#toast");
  Object.assign(box, { textContent: text, className: tone });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.replaceChildren(), tone ? 12000 : 5000);
}
