import { look } from "./camera.js";
import { offerKeypad } from "./keypad.js";
import { $, call, poll, tell, write } from "./page.js";

const MODES = { observing: "Observing only", simulated: "Simulated lock", enrolling: "Enrolling" };
const tags = Object.entries(MODES).map(([mode, textContent]) => {
  const tag = Object.assign(document.createElement("span"), { className: "tag warn", textContent, hidden: true });
  return [mode, $("tags").appendChild(tag)];
});

let stamp; // of the newest view: the daemon refuses an order that was given too long ago
poll(100, async () => {
  const view = await look();
  stamp = view?.stamp ?? stamp;
  $("lock").classList.toggle("open", view?.locked === false);
  $("unlock").disabled = !view?.locked || view.observing;
  write($("state"), view ? (view.locked ? "Locked" : "Unlocked") : "Unknown");
  write($("contact"), { true: "The door is open", false: "The door is closed" }[view?.door_open] ?? "");
  for (const [mode, tag] of tags) tag.hidden = !view?.[mode];
  $("bell").hidden = !view?.locked || typeof view.bell_seconds_ago !== "number";
  if (view) offerKeypad(view);
  const broken = Object.keys(view?.health ?? {}).filter((part) => view.health[part]);
  tell($("trouble"), broken.length ? `Needs attention: ${broken.join(", ")}` : "");
});

let shown = "";
poll(1500, async () => {
  // The console's own template, in which names are already escaped.
  const html = await call("/api/recent").then((response) => response.text()).catch(() => shown);
  if (html === shown) return;
  const opened = [...$("recent").querySelectorAll("details[open]")].map((details) => details.id);
  $("recent").innerHTML = shown = html;
  for (const id of opened) $(id)?.setAttribute("open", "");
});

$("confirm").addEventListener("click", () => {
  tell($("problem"), "");
  call("/api/unlock", "POST", new URLSearchParams({ stamp })).catch((error) => tell($("problem"), error.message));
});
