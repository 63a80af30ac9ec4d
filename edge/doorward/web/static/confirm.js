// Dialogs that ask before something that can't be undone. The gesture that opens one never confirms it.

const QUIET_MILLISECONDS = 800; // longer than the slowest double tap or double click

/** The dialog's `data-confirms` button works only after a pause in tapping, and the focus starts on its way out. */
export function askFirst(opener, dialog) {
  const confirm = dialog.querySelector("[data-confirms]");
  let timer;
  const hold = () => clearTimeout(timer);
  const wait = () => {
    hold();
    timer = setTimeout(() => (confirm.disabled = !dialog.open), QUIET_MILLISECONDS);
  };
  opener.addEventListener("click", () => {
    confirm.disabled = true;
    dialog.showModal();
    wait();
  });
  dialog.addEventListener("pointerdown", hold);
  dialog.addEventListener("pointerup", wait);
  dialog.addEventListener("pointercancel", wait);
}
