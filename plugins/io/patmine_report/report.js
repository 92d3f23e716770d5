for (const heading of document.querySelectorAll("thead th")) {
  heading.addEventListener("click", () => {
    const isNumeric = heading.classList.contains("number");
    const previousOrder = heading.getAttribute("aria-sort");
    const descending = previousOrder ? previousOrder === "ascending" : isNumeric && heading.cellIndex > 0;
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const body = heading.closest("table").tBodies[0];
    const sign = descending ? -1 : 1;
    const compare = (firstRow, secondRow) => {
      const [a, b] = [firstRow, secondRow].map((row) => row.cells[heading.cellIndex]);
      if (!isNumeric) return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
      const blanksLast = ("key" in b.dataset) - ("key" in a.dataset);
      return blanksLast || sign * (a.dataset.key - b.dataset.key) || 0;
    };
    body.append(...[...body.rows].sort(compare));
  });
}
