"use strict";

function choose(kernel) {
  for (const element of document.querySelectorAll("[data-kernel]")) {
    const isChosen = element.dataset.kernel === kernel;
    if (element.tagName === "ARTICLE") element.hidden = !isChosen;
    else element.classList.toggle("chosen", isChosen);
  }
  // SVG paints in document order.
  const dot = document.querySelector("circle.chosen");
  dot?.parentNode.append(dot);
}

// Numbers start with the largest and names with the first. What is unknown always goes last.
function sortBy(heading) {
  const isText = heading.classList.contains("name");
  const ascends = heading.ariaSort ? heading.ariaSort === "descending" : isText || heading.cellIndex === 0;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = ascends ? "ascending" : "descending";

  const collator = new Intl.Collator("en", { numeric: true });
  const body = heading.closest("table").tBodies[0];
  const rows = [...body.rows].sort((...pair) => {
    const [a, b] = pair.map((row) => row.cells[heading.cellIndex]);
    if (isText) return (ascends ? 1 : -1) * collator.compare(a.textContent, b.textContent);
    const [x, y] = [a.dataset.value, b.dataset.value];
    if (x === undefined || y === undefined) return (x === undefined) - (y === undefined);
    return ascends ? x - y : y - x;
  });
  body.append(...rows);
}

document.addEventListener("click", ({ target }) => {
  const heading = target.closest("th");
  const kernel = target.closest("[data-kernel]:not(article)");
  if (heading) sortBy(heading);
  if (kernel) choose(kernel.dataset.kernel);
});
document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Enter" && target.matches("tr")) choose(target.dataset.kernel);
});
const linked = location.hash.slice(1);
choose(/^\d+$/.test(linked) && document.querySelector(`tr[data-kernel="${linked}"]`) ? linked : "1");
