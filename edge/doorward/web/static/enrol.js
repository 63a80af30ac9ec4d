import { look } from "./camera.js";
import { $, call, csrf, failure, poll, tell, write } from "./page.js";

const form = $("form");
const FILE_FIELDS = ["photos", "recordings", "videos"];

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const fields = new FormData(form);
  if (fields.get("voice") === "no") fields.delete("recordings");
  const atDoor = fields.get("how") === "door";
  tell($("problem"), "");
  document.querySelector(".camera").hidden = !atDoor;
  step("Getting ready", 0);
  show("working");
  const awake = navigator.wakeLock?.request().catch(() => null);
  try {
    const result = await (atDoor ? guided(fields) : upload(fields));
    write($("who"), result.name);
    const speech = result.speech_seconds ? ` Speech: ${Math.round(result.speech_seconds)} seconds.` : "";
    write($("summary"), `Pictures: ${result.faces}.${speech}`);
    write($("page"), result.needs_code ? "Give them a PIN or a card" : "See their page");
    $("page").href = result.page;
    $("page").classList.toggle("primary", result.needs_code);
    $("try").hidden = result.needs_code;
    tell($("notes"), result.notes.join("\n"));
    show("done");
  } catch (error) {
    show("form");
    tell($("problem"), error.message);
    if (error.cause === "LookAlike") $("look-alikes")?.setAttribute("open", "");
    $("problem").scrollIntoView({ block: "center" });
  }
  (await awake)?.release();
});

function show(shown) {
  for (const id of ["form", "working", "done"]) $(id).hidden = id !== shown;
  scrollTo(0, 0);
}

function step(instruction, fraction, advice = "") {
  write($("instruction"), instruction);
  write($("advice"), advice ?? "");
  $("progress").value = fraction;
}

async function guided(fields) {
  for (const name of FILE_FIELDS) fields.delete(name);
  await call("/api/enrol/start", "POST", fields);
  $("cancel").hidden = false;
  $("cancel").onclick = () => call("/api/enrol/cancel", "POST").catch(() => null);
  let latest;
  await poll(100, async () => {
    latest = await (await call("/api/enrol")).json();
    if (!latest.progress) return false;
    step(latest.progress.instruction, latest.progress.fraction, latest.progress.advice);
    await look(latest.progress);
  });
  if (!latest.result) throw failure(latest);
  return latest.result;
}

function upload(fields) {
  const files = FILE_FIELDS.flatMap((name) => fields.getAll(name)).filter((file) => file.name);
  const bytes = files.reduce((sum, file) => sum + file.size + 1000, 5000); // with the form's own wrapping
  if (files.length > form.dataset.files || bytes > form.dataset.bytes) throw new Error(form.dataset.tooLarge);
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest(); // fetch can't tell how far an upload is
    request.open("POST", "/api/enrol/upload");
    request.setRequestHeader("X-CSRF-Token", csrf);
    request.responseType = "json";
    request.upload.onprogress = (sent) => step("Uploading", (0.8 * sent.loaded) / sent.total);
    request.upload.onload = () => {
      step("Checking and saving", 0.9);
      $("cancel").hidden = true;
    };
    request.onabort = () => reject(new Error("The upload was cancelled."));
    request.onloadend = () =>
      request.status === 200 ? resolve(request.response.result) : reject(failure(request.response));
    $("cancel").hidden = false;
    $("cancel").onclick = () => request.abort();
    request.send(fields);
  });
}
