const PAGE_ROWS = 100;
const listing = { text: "", only: "", sort: "worst", reversed: false, shown: PAGE_ROWS };

const isValue = (cell) => typeof cell === "number";
const hasFailed = (cell) => cell?.status === "failed";

/** Each case's mean percentile over its values, 0 being the worst. A failure ranks below them all. */
function standings() {
  const sums = index.cases.map(() => ({ total: 0, count: 0 }));
  index.metrics.forEach(({ higher }, metric) => {
    const cells = index.cases.map((entry) => entry.values.map((own) => own[metric]));
    const sorted = cells.flat().filter(isValue).sort((a, b) => (higher ? a - b : b - a));
    const [first, last] = [new Map(), new Map()];
    sorted.forEach((value, rank) => (first.has(value) || first.set(value, rank), last.set(value, rank)));
    cells.forEach((own, place) => {
      for (const value of own.filter(isValue)) {
        sums[place].total += (first.get(value) + last.get(value) + 1) / 2 / sorted.length;
        sums[place].count += 1;
      }
    });
  });
  return sums.map(({ total, count }, place) => {
    const failures = index.cases[place].values.flat().filter(hasFailed).length;
    return (count ? total / count : 1) - failures;
  });
}

function sortKeys() {
  if (listing.sort === "worst") return standings();
  if (listing.sort === "case") return index.cases.map((_, place) => place);
  const sign = index.metrics[listing.sort].higher ? 1 : -1;
  return index.cases.map(({ values }) => {
    const cell = values.at(-1)[listing.sort];
    return isValue(cell) ? sign * cell : hasFailed(cell) ? -Number.MAX_VALUE : (cell?.label ?? null);
  });
}

function listedPlaces() {
  const words = listing.text.toLowerCase().split(/\s+/);
  const matches = (entry) => {
    const cells = entry.values.flat();
    if (listing.only === "failed" && !cells.some(hasFailed)) return false;
    if (listing.only === "flagged" && !entry.flags.length) return false;
    const labels = cells.map((cell) => cell?.label ?? "");
    const text = [caseName(entry), ...Object.values(entry.tags), ...entry.flags, ...labels].join(" ");
    return words.every((word) => text.toLowerCase().includes(word));
  };
  const keys = sortKeys();
  const order = (a, b) => {
    if (keys[a] === null || keys[b] === null) return (keys[a] === null) - (keys[b] === null);
    const [isA, isB] = [isValue(keys[a]), isValue(keys[b])];
    const sign = isA && isB ? Math.sign(keys[a] - keys[b]) : isB - isA || natural(keys[a], keys[b]);
    return listing.reversed ? -sign : sign;
  };
  return [...index.cases.keys()].filter((place) => matches(index.cases[place])).sort(order);
}

function valueOf(cell, run) {
  const text = isValue(cell) ? number(cell) : (cell?.label ?? (hasFailed(cell) ? "failed" : "·"));
  const tone = severalRuns && !hasFailed(cell) && `color:${colour(run)}`;
  return h("div", { class: hasFailed(cell) && "failed", style: tone }, text);
}

function casesPage(metric) {
  if (metric !== undefined) Object.assign(listing, { sort: Number(metric), reversed: false });
  const hasResult = (cell) => isValue(cell) || (cell && cell.status !== "skipped");
  const columns = [...index.metrics.keys()].filter((column) =>
    index.cases.some((entry) => entry.values.some((own) => hasResult(own[column]))),
  );
  const [body, count] = [h("div"), h("span", { class: "soft", id: "count" })];
  const change = (update) => (Object.assign(listing, { shown: PAGE_ROWS }, update), draw());
  const heading = (sort, text, kind) => {
    const active = listing.sort === sort;
    const onclick = () => change({ sort, reversed: active && !listing.reversed });
    const direction = active && (listing.reversed ? "descending" : "ascending");
    const arrow = active && (listing.reversed ? " ▾" : " ▴");
    return h("th", { class: kind, "aria-sort": direction }, h("button", { onclick }, text, arrow));
  };
  const row = (place) => {
    const { tags, flags, values } = index.cases[place];
    return h(
      "tr",
      {},
      h("td", { class: "tight" }, caseLink(place)),
      h("td", { class: "soft small" }, Object.values(tags).join(" · "), " ", flags.map((flag) => badge(flag, "warn"))),
      columns.map((column) => numberCell(values.map((own, run) => valueOf(own[column], run)))),
    );
  };
  function draw() {
    const places = listedPlaces();
    const headings = columns.map((column) => heading(column, wrappable(index.metrics[column].name), "number"));
    const more = () => change({ shown: listing.shown * 4 });
    fill(count, `${places.length} of ${index.cases.length}`);
    fill(
      body,
      table([heading("case", "Case"), heading("worst", "Worst first"), headings], places.slice(0, listing.shown).map(row)),
      places.length > listing.shown && h("button", { onclick: more }, "Show more"),
    );
  }
  draw();
  const option = ([value, text]) => h("option", { value, selected: listing.only === value }, text);
  const controls = [
    h("input", {
      type: "search",
      placeholder: "Filter by id, tag or flag",
      "aria-label": "Filter",
      value: listing.text,
      oninput: (event) => change({ text: event.target.value }),
    }),
    h(
      "select",
      { "aria-label": "Show", onchange: (event) => change({ only: event.target.value }) },
      [["", "All cases"], ["failed", "With a failure"], ["flagged", "Flagged"]].map(option),
    ),
    count,
  ];
  return section(null, h("div", { class: "row" }, controls), body);
}
