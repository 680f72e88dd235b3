"use strict";
const listings = JSON.parse(document.getElementById("listings").textContent);
const points = [...document.querySelectorAll("#points [data-row]")];
const search = document.getElementById("search");

function show(row) {
  const [file, name, line, length, markup, fullName] = listings[row];
  const shown = markup.split("\n").length;
  const parts = {
    b: name,
    ".place": `${file}:${line}`,
    ".note": length > shown ? `The first ${shown} of ${length} lines.` : "",
  };
  for (const [selector, content] of Object.entries(parts)) {
    document.querySelector(`#chosen ${selector}`).textContent = content;
  }
  document.querySelector("#chosen b").title = fullName;
  document.querySelector("#chosen code").innerHTML = markup; // All its text is escaped.
  const point = points.find((each) => each.dataset.row === row);
  for (const axis of ["cx", "cy"]) {
    document.getElementById("cursor").setAttribute(axis, point.getAttribute(axis));
  }
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("[data-row]");
  if (target) show(target.dataset.row);
});

search.addEventListener("input", () => {
  const wanted = search.value.trim().toLowerCase();
  const field = (point, index) => listings[point.dataset.row][index].toLowerCase();
  const matches = points.filter((point) => {
    const isMatch = field(point, 0).includes(wanted) || field(point, 5).includes(wanted)
      || field(point, 1).includes(wanted);
    point.classList.toggle("faded", !isMatch);
    return isMatch;
  });
  const best = matches.find((point) => field(point, 1) === wanted) ?? matches[0];
  if (wanted && best) show(best.dataset.row);
});

show((document.querySelector("#outliers [data-row]") ?? points[0]).dataset.row);
