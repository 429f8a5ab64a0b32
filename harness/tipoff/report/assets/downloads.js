// Saves a figure as it stands, so that any moment of a replay can go in a paper.
document.addEventListener("click", ({ target }) => {
  if (!target.matches("button.download")) return;
  const svg = new XMLSerializer().serializeToString(target.closest("figure").querySelector("svg"));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  link.download = `${target.dataset.name}.svg`;
  link.click();
  URL.revokeObjectURL(link.href);
});
