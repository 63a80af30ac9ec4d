// The demo's simulated keypad, card reader and bell.

import { $, call, tell, write } from "./page.js";

let sent = Promise.resolve(); // keys must reach the door in the order in which they were pressed
function send(part, value = "") {
  tell($("keypad-problem"), "");
  sent = sent
    .then(() => call(`/api/simulate/${part}`, "POST", new URLSearchParams({ value })))
    .catch((error) => tell($("keypad-problem"), error.message));
}

let entry = "";
for (const key of document.querySelectorAll("[data-key]")) {
  key.addEventListener("click", () => {
    entry = "*#".includes(key.dataset.key) ? "" : entry + key.dataset.key;
    write($("entry"), entry);
    send("keys", key.dataset.key);
  });
}
$("ring").addEventListener("click", () => send("bell"));
$("reader").addEventListener("submit", (event) => {
  event.preventDefault();
  send("card", new FormData(event.target).get("card"));
});

export function offerKeypad(view) {
  $("keypad").hidden = view.keypad !== "simulated";
  write($("keypad-hint"), view.keypad_hint ?? "");
}
