const breakdownNames = unique(index.runs.flatMap((run) => Object.keys(run.breakdowns)));

function breakdownSection(name) {
  const tables = index.runs.map((run) => run.breakdowns[name] ?? {});
  const rows = unique(tables.flatMap(Object.keys));
  const columns = unique(tables.flatMap((cells) => Object.values(cells).flatMap(Object.keys))).sort(natural);
  if (name === "turn number") return decaySection(tables, rows, columns);
  const cell = (row, column) =>
    numberCell(
      tables.map((cells, run) => {
        const [value, count] = cells[row]?.[column] ?? [];
        const tone = severalRuns && `color:${colour(run)}`;
        return count && h("div", { style: tone }, number(value), h("span", { class: "soft small" }, ` (${count})`));
      }),
    );
  const body = rows.map((row) => h("tr", {}, h("td", {}, row), columns.map((column) => cell(row, column))));
  const headings = columns.map((column) => h("th", { class: "number" }, wrappable(column)));
  return section(`By ${name}`, h("div", { class: "compact" }, table(["", headings], body)), note("In brackets: how many it rests on."));
}

function decaySection(tables, rows, columns) {
  const chart = (row) => {
    const lines = tables.map((cells, run) => ({
      stroke: colour(run),
      points: Object.entries(cells[row] ?? {}).map(([turn, [value, count]]) => [
        Number(turn),
        value,
        `${number(value)} over ${count} cases`,
      ]),
    }));
    const ticks = columns.map((turn) => [Number(turn), turn]);
    const domain = extent(columns.map(Number));
    return h("figure", {}, h("h3", {}, row), lineChart(lines, { domain, ticks, dots: true }));
  };
  return section(
    "By turn number",
    h("div", { class: "grid" }, rows.map(chart)),
    note("Each turn's mean over the cases that have that many turns. A camera's error carries over into its later turns."),
  );
}

const breakdownsPage = () => breakdownNames.map(breakdownSection);
