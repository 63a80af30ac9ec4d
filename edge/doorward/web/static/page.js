// What every page needs: dialogs, filters, and calls to the console.

import { askFirst } from "./confirm.js";

export const $ = (id) => document.getElementById(id);
export const csrf = document.querySelector("meta[name=csrf]").content;
const UNREACHABLE = "Can't reach the door.";

for (const button of document.querySelectorAll("[data-opens]")) {
  askFirst(button, $(button.dataset.opens));
}
for (const form of document.querySelectorAll("[data-instant]")) {
  // Not on a date, which changes with each digit that is typed.
  form.addEventListener("change", (event) => event.target.matches("select") && form.requestSubmit());
}
for (const form of document.querySelectorAll("[data-busy]")) {
  const button = form.querySelector("button");
  const { textContent } = button;
  form.addEventListener("submit", () => Object.assign(button, { disabled: true, textContent: form.dataset.busy }));
  addEventListener("pageshow", () => Object.assign(button, { disabled: false, textContent }));
}

/** The response, or an Error with the console's own words. */
export async function call(path, method = "GET", body = undefined, milliseconds = 8000) {
  const options = { method, body, headers: { "X-CSRF-Token": csrf }, signal: AbortSignal.timeout(milliseconds) };
  const response = await fetch(path, options).catch(() => null);
  if (response?.status === 401) location.assign("/login");
  if (response?.ok) return response;
  const reply = await response?.json().catch(() => null);
  throw failure(reply);
}

/** An Error for the console's reply, or for the lack of one. Its `cause` is the kind of refusal. */
export function failure(reply) {
  return new Error(reply?.error ?? UNREACHABLE, { cause: reply?.kind });
}

/** Run `step` until it gives false. Never two at once, and not while the page is out of sight. */
export async function poll(milliseconds, step) {
  while (document.hidden || (await step()) !== false) {
    await new Promise((resolve) => setTimeout(resolve, milliseconds));
  }
}

/** Set only on change, so that a screen reader says it once. */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function tell(element, text) {
  write(element, text ?? "");
  element.hidden = !text;
}
