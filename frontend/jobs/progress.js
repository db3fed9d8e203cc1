/** Keeps each job's progress bar current, and reloads the page when the job ends. */

import { waitForJob } from "./wait.js";

for (const element of document.querySelectorAll("[data-job]")) {
  const bar = element.querySelector("progress");
  const caption = element.querySelector("[role=status]");
  waitForJob(element.getAttribute("data-job") ?? "", ({ progress, message }) => {
    if (bar) bar.value = progress;
    if (caption && message) caption.textContent = message;
  }).then(() => location.reload());
}
