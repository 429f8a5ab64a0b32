// Keeps the page in step with a running cluster. The server holds each request until it has a new page.
const status = document.body.appendChild(Object.assign(document.createElement("p"), { className: "status" }));
status.setAttribute("role", "status");
document.body.classList.add("live");

function say(words) {
  status.textContent = words;
  setTimeout(() => document.body.matches(".live") && status.textContent === words && status.replaceChildren(), 4000);
}

// Replacing the page between press and release would lose the click, or the slider from under the hand.
let pressed = false;
addEventListener("pointerdown", ({ target }) => (pressed = !target.closest("select")));
for (const end of ["pointerup", "pointercancel", "blur"]) addEventListener(end, () => setTimeout(() => (pressed = false)));
const busy = () => pressed || view.timer || (CSS.supports("selector(:open)") && document.querySelector("select:open"));

async function follow() {
  for (let ended = false; !ended; ) {
    const response = await fetch("update");
    if (!response.ok) throw new Error(await response.text());
    const update = await response.json();
    while (busy()) await new Promise((resume) => setTimeout(resume, 100));
    const open = [...document.querySelectorAll("details")].map((details) => details.open);
    const focus = [".replay select", ".replay input", ".replay .play"].find((s) => document.activeElement.matches(s));
    document.querySelector("main").outerHTML = update.body;
    document.querySelectorAll("details").forEach((details, i) => (details.open = open[i]));
    replay = startReplay(document);
    if (focus) document.querySelector(focus).focus({ preventScroll: true });
    ended = update.ended;
  }
}

follow()
  .then(
    () => say("The run has ended. Its folder holds the final report."),
    () => say("The run is no longer answering. This is the last that was seen of it."),
  )
  .finally(() => {
    document.body.classList.remove("live");
    document.querySelector(".verdict").textContent = "stopped";
  });

document.addEventListener("click", async ({ target }) => {
  const row = replay.data.rows[replay.dots.indexOf(target)];
  if (row === undefined || !document.body.classList.contains("live")) return;
  const action = replay.data.killed.includes(row) ? "restart" : "kill";
  const request = { method: "POST", body: JSON.stringify({ action, row }) };
  say(await fetch("inject", request).then((response) => response.text(), () => "The run is no longer answering."));
});
