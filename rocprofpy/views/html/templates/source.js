
const FULL_SHADE_SHARE = 0.1; // or a hundred equal instructions would all look hot
const sources = new Map();

function addRow(body, cells) {
  const row = body.appendChild(document.createElement("tr"));
  for (const text of cells) row.appendChild(document.createElement("td")).textContent = text;
  return row;
}

function addTitle(body, text, columns) {
  const row = addRow(body, [text]);
  row.className = "title";
  row.cells[0].colSpan = columns;
}

// Returns a row and its counts for each line and instruction. Rows of one line of source share its `place`.
function drawSource(view) {
  const { files, lines, functions } = JSON.parse(view.dataset.source);
  const [left, right] = view.querySelectorAll("tbody");
  const rows = [];
  const add = (body, cells, file, line, counts) => {
    const row = addRow(body, ["", "", ...cells]);
    row.tabIndex = 0;
    if (line) row.dataset.place = `${files[file]}:${line}`;
    rows.push({ row, counts, body });
    return row;
  };
  lines.forEach(([file, line, text, counts], index) => {
    const [earlierFile, earlierLine] = lines[index - 1] ?? [];
    if (file !== earlierFile) addTitle(left, files[file], 4);
    add(left, [line, text], file, line, counts).classList.toggle("apart", file === earlierFile && line > earlierLine + 1);
  });
  for (const [name, instructions] of functions) {
    if (name) addTitle(right, name, 5);
    for (const [offset, text, file, line, isInferred, counts] of instructions) {
      const row = add(right, [line ? `${isInferred ? "~" : ""}${line}` : "", offset, text], file, line, counts);
      row.title = row.dataset.place ?? "";
    }
  }
  return rows;
}

function shadeSource(view) {
  const counter = view.querySelector("select").value;
  const rows = sources.get(view);
  const [left, right] = view.querySelectorAll("tbody");
  const valuesIn = (body) => rows.filter((own) => own.body === body).map((own) => own.counts[counter] ?? 0);
  const total = valuesIn(right).reduce((a, b) => a + b, 0);
  const highest = new Map([left, right].map((body) => [body, valuesIn(body).reduce((a, b) => Math.max(a, b), 0)]));
  const format = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
  let hottest;
  for (const { row, counts, body } of rows) {
    const value = counts[counter] ?? 0;
    row.cells[0].textContent = value ? format.format(value) : "";
    row.cells[1].textContent = value ? `${((100 * value) / total).toFixed(1)}%` : "";
    row.style.setProperty("--heat", value && value / Math.max(highest.get(body), total * FULL_SHADE_SHARE));
    row.classList.toggle("idle", !value);
    if (value && value === highest.get(body)) hottest ??= row;
  }
  if (hottest) link(view, hottest, true);
}

// Marks a row's line and that line's instructions, and scrolls to the hottest of them in the other pane.
function link(view, chosen, scrollsBoth) {
  const place = chosen.dataset.place;
  const linked = sources.get(view).map((own) => own.row).filter((row) => {
    return row.classList.toggle("linked", row === chosen || (place !== undefined && row.dataset.place === place));
  });
  const heat = (row) => Number(row.style.getPropertyValue("--heat"));
  for (const pane of view.querySelectorAll(".pane")) {
    const [row] = linked.filter((own) => pane.contains(own)).sort((a, b) => heat(b) - heat(a));
    if (row && (scrollsBoth || !pane.contains(chosen))) pane.scrollTop = row.offsetTop - pane.clientHeight / 2;
  }
}

function showSource(place) {
  const view = document.querySelector(".source:not([hidden])");
  if (!view) return;
  if (!sources.has(view)) {
    sources.set(view, drawSource(view));
    shadeSource(view);
  }
  const found = place && sources.get(view).find((own) => own.row.dataset.place === place);
  if (found) {
    link(view, found.row, true);
    view.scrollIntoView({ block: "nearest" });
  }
}

function followRow(target) {
  const row = target.closest(".pane tr[tabindex]");
  if (row) link(row.closest(".source"), row, false);
  else showSource(target.closest("[data-place]")?.dataset.place);
}

document.addEventListener("click", ({ target }) => followRow(target));
document.addEventListener("keydown", ({ key, target }) => key === "Enter" && followRow(target));
document.addEventListener("change", ({ target }) => shadeSource(target.closest(".source")));
showSource();
