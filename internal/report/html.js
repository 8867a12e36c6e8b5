"use strict";
// The page is complete without this script, which only filters and pages the findings.
// The class hides them before the first layout, so that thousands cost little more than a hundred.
document.documentElement.classList.add("scripted");

const pageSize = 100;
const byId = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en-US");

function filterFindings(form) {
  const findings = Array.from(document.querySelectorAll(".finding"), (row) => {
    const group = row.parentElement;
    return { row, group, list: group.parentElement };
  });
  let limit = pageSize;
  let step = "";
  let shown = [];

  function text(finding) {
    const parts = () => [finding.group.firstElementChild, ...finding.row.querySelectorAll("summary, .searched")];
    return (finding.text ??= parts().map((part) => part.textContent).join(" ").toLowerCase());
  }

  function update() {
    const chosen = new FormData(form);
    const words = chosen.get("words").toLowerCase().split(/\s+/).filter(Boolean);
    const [ratings, list, place] = [chosen.getAll("rating"), chosen.get("list"), chosen.get("place")];
    const matches = findings.filter((f) =>
      (!ratings.length || ratings.includes(f.row.dataset.rating)) &&
      (!list || (list === "blocking" ? "blocking" in f.row.dataset : f.list.dataset.list === list)) &&
      (!place || f.group.dataset.place === place) &&
      (!step || f.row.dataset.step === step) &&
      words.every((word) => text(f).includes(word)));

    const mark = (on) => shown.forEach((f) => [f.row, f.group, f.list].forEach((e) => e.classList.toggle("shown", on)));
    mark(false);
    shown = matches.slice(0, limit);
    mark(true);

    const filtered = Boolean(words.length || ratings.length || list || place || step);
    let status = `${number(matches.length)} ${matches.length === 1 ? "finding" : "findings"}`;
    if (filtered) status = `${number(matches.length)} of ${number(findings.length)} match`;
    if (step) status += ` step ${step.split("-").pop()}`;
    if (shown.length < matches.length) status += `; the first ${number(shown.length)} are shown`;
    byId("shown").textContent = status;
    byId("clear").hidden = !filtered;
    byId("more").hidden = shown.length === matches.length;
  }

  function restart(onlyStep) {
    form.reset();
    [limit, step] = [pageSize, onlyStep];
    update();
  }

  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", () => {
    limit = pageSize;
    update();
  });
  byId("clear").addEventListener("click", () => {
    restart("");
    form.elements.words.focus();
  });
  byId("more").addEventListener("click", () => {
    const next = limit;
    limit *= 2;
    update();
    shown[next].row.firstElementChild.focus();
  });
  document.addEventListener("click", ({ target }) => {
    if (target.matches("a[data-step]")) restart(target.dataset.step);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.matches("input[type=search], select")) {
      event.preventDefault();
      form.elements.words.focus();
    }
  });
  update();
}

async function copy(button) {
  const snippet = button.previousElementSibling;
  // Where the clipboard is refused, the selection is left for the reader to copy.
  getSelection().selectAllChildren(snippet);
  try {
    await navigator.clipboard.writeText(snippet.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

document.addEventListener("click", ({ target }) => {
  if (target.matches(".copy")) copy(target);
});

// An advisory's text stands on the page once. The event does not bubble, so it is captured.
document.addEventListener("toggle", ({ target }) => {
  const slot = target.querySelector("[data-text]");
  slot?.replaceChildren(...byId(slot.dataset.text).cloneNode(true).childNodes);
}, true);

document.addEventListener("DOMContentLoaded", () => byId("filters") && filterFindings(byId("filters")));
