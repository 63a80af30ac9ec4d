// The live view: picture, face box, microphone level and prompt.

import { $, call, tell, write } from "./page.js";

const canvas = $("picture");
const pen = canvas.getContext("2d");

/** Show the door as it is now, and give its status, or null. `guide` is a running enrolment's progress. */
export async function look(guide = null) {
  try {
    const view = await (await call("/api/view")).json();
    if (view.jpeg) await draw(view, guide ? guide.box : view.box);
    tell($("blank"), view.jpeg ? "" : `No picture: ${view.health.camera ?? "waiting for the camera"}`);
    caption(guide ? guide.digits : view.prompt, view.level, guide ? "" : view.message);
    return view;
  } catch (error) {
    tell($("blank"), error.message); // an old picture must not pass for a live one
    caption(null, -100, "");
    return null;
  }
}

function caption(digits, decibels, said) {
  $("prompt").hidden = !digits;
  write($("digits"), [...(digits ?? "")].join(" "));
  $("level").value = decibels + 70;
  write($("said"), digits ? "" : (said ?? ""));
}

async function draw(view, box) {
  const bytes = Uint8Array.from(atob(view.jpeg), (character) => character.charCodeAt(0));
  const picture = await createImageBitmap(new Blob([bytes], { type: "image/jpeg" }));
  [canvas.width, canvas.height] = [picture.width, picture.height];
  pen.drawImage(picture, 0, 0);
  picture.close();
  canvas.toggleAttribute("data-face", Boolean(box));
  if (!box) return;
  pen.strokeStyle = "#5fd0b4";
  pen.lineWidth = canvas.width / 180;
  pen.roundRect(...box.map((side) => (side * canvas.width) / view.frame_width), canvas.width / 45);
  pen.stroke();
}
