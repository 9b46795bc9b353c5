// Uses the report in each frame as a reader would, and puts what it finds in the title, as JSON.
"use strict";

/**
 * @param {DOMRect} inner
 * @param {DOMRect} outer
 * @returns {boolean}
 */
function isInside(inner, outer) {
  const beyond = [
    outer.left - inner.left,
    inner.right - outer.right,
    outer.top - inner.top,
    inner.bottom - outer.bottom,
  ];
  return Math.max(...beyond) <= 1;
}

/**
 * @param {Document} page
 * @returns {object}
 */
function look(page) {
  page.querySelectorAll("details").forEach((details) => (details.open = true));
  const clipped = [...page.querySelectorAll("svg")].flatMap((svg) =>
    [...svg.querySelectorAll("text")].filter(
      (text) => !isInside(text.getBoundingClientRect(), svg.getBoundingClientRect()),
    ),
  );
  return {
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    clipped: clipped.length,
    loaded: page.defaultView?.performance.getEntriesByType("resource").length,
    scripts: page.scripts.length,
    pictures: [...page.images].map((image) => image.naturalWidth),
    drawn: page.querySelectorAll("svg").length > 20,
  };
}

/**
 * @param {Document} page
 * @returns {object}
 */
function use(page) {
  const table = /** @type {HTMLTableElement} */ (page.getElementById("every-result"));
  const rows = table.tBodies[0].rows;
  /** @type {(selector: string, value: string) => number} */
  const enter = (selector, value) => {
    const control = /** @type {HTMLInputElement} */ (page.querySelector(selector));
    control.value = value;
    control.dispatchEvent(new Event("input", { bubbles: true }));
    return rows.length;
  };
  const median = [...table.rows[0].cells].findIndex((heading) => heading.textContent === "median");
  /** @type {() => number[]} the times down to the first row without one */
  const sorted = () => {
    table.rows[0].cells[median].querySelector("button")?.click();
    const times = [...rows].map((row) => Number(row.cells[median].dataset.value));
    return times.slice(0, times.findIndex(Number.isNaN));
  };
  const first = table.checkVisibility() ? rows.length : 0;
  /** @type {HTMLButtonElement} */ (page.querySelector(".filters button")).click();
  return {
    first,
    all: rows.length,
    searched: enter("input", "SPMV csr"),
    rising: sorted(),
    falling: sorted(),
    picked: enter("select[aria-label=variant]", "auto"),
    none: enter("input", "spmv absent"),
  };
}

onload = () => {
  const pages = [...document.querySelectorAll("iframe")].flatMap((frame) => frame.contentDocument ?? []);
  document.title = JSON.stringify(pages.map((page) => ({ ...look(page), ...use(page) })));
};
