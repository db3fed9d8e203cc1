import { find } from "../viewer/dom.js";

const link = find("#invitation-link", HTMLInputElement);
const copy = find("#copy", HTMLButtonElement);

link.addEventListener("focus", () => link.select());
link.focus();

// Browsers offer the clipboard only over HTTPS and on the site's own computer.
copy.hidden = !navigator.clipboard;
copy.addEventListener("click", async () => {
  await navigator.clipboard.writeText(link.value);
  copy.textContent = "Copied";
});
