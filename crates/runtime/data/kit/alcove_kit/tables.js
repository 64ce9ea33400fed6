// Makes each table sortable by its headers, and filterable.
const SCALES = { k: 1e3, K: 1e3, m: 1e6, M: 1e6, B: 1e9, bn: 1e9 };

function amount(text) {
  const found = text.replaceAll(",", "").match(/(\d*\.?\d+)\s*(bn|[kKmMB]\b)?/);
  if (!found) return -Number.MAX_VALUE;
  return found[1] * (SCALES[found[2]] ?? 1) * (/^[^\d]*[-−(]/.test(text) ? -1 : 1);
}

function sortBy(table, header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const text = (row) => row.cells[header.cellIndex].textContent;
  const isTotal = (row) => /^(grand )?total$/i.test(row.cells[0].textContent);
  const compare = header.classList.contains("right")
    ? (a, b) => amount(a) - amount(b)
    : new Intl.Collator(undefined, { numeric: true }).compare;
  const body = table.tBodies[0];
  body.append(...[...body.rows].sort((a, b) => isTotal(a) - isTotal(b) || sign * compare(text(a), text(b))));
}

function addFilter(table) {
  const rows = [...table.tBodies[0].rows];
  const [bar, input, shown] = ["div", "input", "span"].map((tag) => document.createElement(tag));
  bar.className = "filter";
  Object.assign(input, { type: "search", placeholder: "Filter rows", ariaLabel: "Filter rows" });
  input.oninput = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = [...row.cells].map((cell) => cell.textContent.toLowerCase()).join(" ");
      row.hidden = !words.every((word) => text.includes(word));
    }
    shown.textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows`;
  };
  input.oninput();
  bar.append(input, shown);
  table.parentNode.before(bar);
}

for (const table of document.querySelectorAll("table")) {
  for (const header of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    header.onclick = () => sortBy(table, header);
  }
  addFilter(table);
}
