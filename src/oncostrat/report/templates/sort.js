// Sort a table by the column whose heading was pressed. Missing values go last either way.
document.addEventListener("click", (event) => {
  const heading = event.target.closest("th");
  if (!heading || !heading.querySelector("button")) return;
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");

  const collator = new Intl.Collator(undefined, { numeric: true });
  const body = heading.closest("table").tBodies[0];
  const keyed = [...body.rows].map((row) => {
    const text = row.cells[heading.cellIndex].textContent.trim();
    const number = Number(text.split(" (")[0].replace("−", "-").replace(/[,<%]/g, ""));
    return { row, text, number, missing: text === "" || text === "–" };
  });
  const numeric = keyed.every((key) => key.missing || !Number.isNaN(key.number));
  keyed.sort((a, b) => {
    if (a.missing || b.missing) return a.missing - b.missing;
    return direction * (numeric ? a.number - b.number : collator.compare(a.text, b.text));
  });
  body.append(...keyed.map((key) => key.row));
});
