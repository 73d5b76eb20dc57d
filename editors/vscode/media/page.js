// Shows what the extension sends, and reports clicks back to it.
const vscode = acquireVsCodeApi();
const main = document.querySelector("main");
let shown;

window.addEventListener("message", ({ data }) => {
  if (typeof data?.html !== "string" || data.html === shown) return;
  const focused = document.hasFocus() && document.activeElement.closest("button, a")?.textContent;
  main.innerHTML = shown = data.html;
  if (data.state) vscode.setState(data.state);
  if (!data.keepPlace) window.scrollTo(0, 0);
  clearOfPicker();
  // The control that had the focus is gone with the old text. Its namesake takes over.
  if (focused) {
    const controls = [...main.querySelectorAll("button, a")];
    (controls.find((each) => each.textContent === focused) ?? main).focus({ preventScroll: true });
  }
});

// The picker hangs over the top of the window's middle, so a preview's text flows around it.
function clearOfPicker() {
  const space = main.querySelector(".picker");
  if (!space) return;
  const pickerRight = (outerWidth + Math.min(600, outerWidth * 0.62)) / 2;
  const covered = pickerRight - (outerWidth - innerWidth) - 8;
  const room = (main.querySelector("article") ?? main).clientWidth - covered;
  space.style.width = room < 240 ? "100%" : `${Math.max(0, covered)}px`;
  space.style.height =
    covered > 0 ? `${Math.min(Number(space.dataset.lines) * 22, outerHeight * 0.4) + 20}px` : "0";
}
window.addEventListener("resize", clearOfPicker);

document.addEventListener("click", (event) => {
  const target = event.target.closest("button, a");
  if (!target) return;
  event.preventDefault();
  event.stopPropagation();
  // By a double click's second half, another memory's button may stand in the same place.
  if (event.detail > 1) return;
  vscode.postMessage({ action: target.dataset.action, link: target.getAttribute("href") });
});

document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
});

vscode.postMessage({});
