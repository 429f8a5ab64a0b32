// Drives the slider under `root`. `view` outlives the elements, which a live page replaces.
const view = { item: null, moment: Infinity, timer: null };

function startReplay(root) {
  const bar = root.querySelector(".replay");
  const figure = bar.closest("figure");
  const data = JSON.parse(bar.dataset.replay);
  const [choice, play, slider, output] = ["select", ".play", "input", "output"].map((s) => bar.querySelector(s));
  const dots = [...figure.querySelectorAll(".users circle")];
  const place = dots.map((dot) => `${dot.getAttribute("cx")} ${dot.getAttribute("cy")}`);
  const item = () => data.items[choice.selectedIndex];

  function show(frame) {
    const { moments, frames, tips, totals } = item();
    slider.max = moments.length - 1;
    slider.value = frame;
    view.moment = frame === moments.length - 1 ? Infinity : moments[frame];
    dots.forEach((dot, i) => {
      const [fill, stroke] = data.paints[frames[frame][i]];
      dot.setAttribute("fill", fill);
      dot.setAttribute("stroke", stroke);
    });
    const lines = (wanted) => tips.filter(([at]) => wanted(at)).map(([, a, b]) => `M${place[a]}L${place[b]}`).join("");
    figure.querySelector(".earlier").setAttribute("d", lines((at) => at < frame));
    figure.querySelector(".latest").setAttribute("d", lines((at) => at === frame));
    const parts = ["found", "liked", "disliked", "down"].slice(-totals[frame].length).map((word, i) => `${totals[frame][i].toLocaleString("en")} ${word}`);
    const hop = (moments[frame] % 1) * data.hopsPerTick;
    const tick = `tick ${Math.floor(moments[frame]).toLocaleString("en")}${hop ? `, hop ${hop}` : ""}`;
    output.textContent = `${tick}: ${parts.join(", ")}`;
    slider.setAttribute("aria-valuetext", tick);
  }

  function stop() {
    clearInterval(view.timer);
    view.timer = null;
    play.textContent = "Play";
  }

  play.onclick = () => {
    if (view.timer) return stop();
    if (slider.value === slider.max) show(0);
    play.textContent = "Pause";
    const pace = Math.max(150, Math.min(600, 12000 / item().moments.length));
    view.timer = setInterval(() => (slider.value === slider.max ? stop() : show(slider.valueAsNumber + 1)), pace);
  };
  slider.oninput = () => {
    stop();
    show(slider.valueAsNumber);
  };
  choice.onchange = () => {
    stop();
    view.item = item().name;
    show(item().moments.length - 1);
  };

  choice.selectedIndex = Math.max(0, data.items.findIndex(({ name }) => name === view.item));
  show(item().moments.findLastIndex((moment) => moment <= view.moment));
  return { dots, data };
}

let replay = startReplay(document);
