// Sorts any table by a column, and filters that of every result. Without it, the page still shows everything.
"use strict";

/** The rows that are shown until the reader asks for all, since a browser is slow to lay out thousands. */
const FIRST_ROWS = 500;
/** The columns that get a menu of their values. */
const MENUS = ["device", "benchmark", "variant", "kind", "status"];
const ORDER = new Intl.Collator("en", { numeric: true });

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/**
 * @param {HTMLTableRowElement} row
 * @param {number} column
 * @returns {string}
 */
function textOf(row, column) {
  return row.cells[column].textContent ?? "";
}

/**
 * Sorts by a column of numbers or of text. Empty cells go last either way.
 * @param {HTMLTableRowElement[]} rows
 * @param {HTMLTableCellElement} heading
 * @param {number} direction 1 or -1
 */
function sort(rows, heading, direction) {
  const [column, isNumeric] = [heading.cellIndex, heading.classList.contains("number")];
  const keyed = rows.map((row) => {
    const text = textOf(row, column);
    const value = row.cells[column].dataset.value ?? text;
    return { row, text, number: value === "inf" ? Number.MAX_VALUE : parseFloat(value) };
  });
  keyed.sort(
    (a, b) =>
      Number(!a.text) - Number(!b.text) ||
      direction * (isNumeric ? a.number - b.number : ORDER.compare(a.text, b.text)),
  );
  keyed.forEach(({ row }, at) => (rows[at] = row));
}

/**
 * Makes each heading a button that sorts the rows, and then the other way.
 * @param {HTMLTableCellElement[]} headings
 * @param {HTMLTableRowElement[]} rows
 * @param {() => void} show
 */
function addSorting(headings, rows, show) {
  for (const heading of headings) {
    const button = element("button", { textContent: heading.textContent, title: "Sort by this column" });
    heading.replaceChildren(button);
    button.onclick = () => {
      const wasAscending = heading.ariaSort === "ascending";
      headings.forEach((other) => (other.ariaSort = null));
      heading.ariaSort = wasAscending ? "descending" : "ascending";
      sort(rows, heading, wasAscending ? -1 : 1);
      show();
    };
  }
}

/**
 * Puts a search box and menus above a table.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement[]} headings
 * @param {HTMLTableRowElement[]} rows
 * @returns {() => void} shows the rows that pass
 */
function addFilters(table, headings, rows) {
  const search = element("input", { type: "search", placeholder: "Filter by any words", ariaLabel: "Filter" });
  const [count, all] = [element("output", {}), element("button", { textContent: "Show all" })];
  const menus = headings.flatMap((heading) => {
    const name = heading.textContent ?? "";
    const values = MENUS.includes(name) ? [...new Set(rows.map((row) => textOf(row, heading.cellIndex)))] : [];
    const menu = element("select", { ariaLabel: name });
    menu.append(new Option(`any ${name}`, ""), ...values.map((value) => new Option(value, value)));
    return values.length > 1 ? [{ heading, menu }] : [];
  });
  const words = headings.filter((heading) => !heading.classList.contains("number"));
  const texts = new Map(rows.map((row) => [row, words.map((own) => textOf(row, own.cellIndex).toLowerCase())]));
  let limit = FIRST_ROWS;
  const show = () => {
    const wanted = search.value.toLowerCase().split(/\s+/);
    const passing = rows.filter(
      (row) =>
        wanted.every((word) => texts.get(row)?.some((text) => text.includes(word))) &&
        menus.every(({ heading, menu }) => !menu.value || menu.value === textOf(row, heading.cellIndex)),
    );
    fill(table, passing.slice(0, limit));
    all.hidden = passing.length <= limit;
    count.value = `${passing.length} of ${rows.length} results${all.hidden ? "" : `; the first ${limit} are shown`}`;
  };
  all.onclick = () => {
    limit = Infinity;
    show();
  };
  const filters = element("div", { className: "filters", oninput: show });
  filters.append(search, ...menus.map(({ menu }) => menu), count, all);
  table.parentElement?.before(filters);
  show();
  table.classList.add("filtered");
  return show;
}

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableRowElement[]} rows
 */
function fill(table, rows) {
  table.tBodies[0].replaceChildren();
  rows.forEach((row) => table.tBodies[0].append(row));
}

for (const table of document.querySelectorAll("table")) {
  const [headings, rows] = [[...table.rows[0].cells], [...table.tBodies[0].rows]];
  addSorting(headings, rows, table.id === "every-result" ? addFilters(table, headings, rows) : () => fill(table, rows));
}
