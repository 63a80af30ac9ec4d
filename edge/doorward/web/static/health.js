// The tests on the Health page. Each button shows the findings that its address gives.

import { $, call } from "./page.js";

const PATIENCE_MILLISECONDS = 120_000;
const buttons = [...document.querySelectorAll("[data-test]")];

function say(text, tone) {
  $("tested").replaceChildren(Object.assign(document.createElement("p"), { className: `notice ${tone}`, textContent: text }));
}

for (const button of buttons) {
  button.addEventListener("click", async () => {
    for (const each of buttons) each.disabled = true;
    say(button.dataset.meanwhile, "warn");
    $("tested").scrollIntoView({ block: "center" });
    try {
      const response = await call(`/api/test/${button.dataset.test}`, "POST", undefined, PATIENCE_MILLISECONDS);
      $("tested").innerHTML = await response.text(); // the console's own template, already escaped
    } catch (error) {
      say(error.message, "bad");
    }
    for (const each of buttons) each.disabled = false;
  });
}
