function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return [low, high];
}

const scale = ([low, high], from, to) => (value) =>
  high === low ? (from + to) / 2 : from + ((value - low) / (high - low)) * (to - from);
const line = (x1, y1, x2, y2, stroke, more) => svg("line", { x1, y1, x2, y2, stroke, ...more });
const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);

/** A value and its interval on `domain`, with a tick at `mark`. */
function intervalBar(value, bounds, domain, stroke, mark = null) {
  const x = scale(domain, 4, 176);
  return svg(
    "svg",
    { width: 180, height: 14 },
    line(4, 7, 176, 7, "var(--line)", { "stroke-width": 2 }),
    mark !== null && line(x(mark), 0, x(mark), 14, "var(--soft)"),
    bounds && line(x(bounds[0]), 7, x(bounds[1]), 7, stroke, { "stroke-width": 5, opacity: 0.4 }),
    svg("circle", { cx: x(value), cy: 7, r: 4, fill: stroke }),
  );
}

/** Lines of `{points, stroke}` over shared axes. `ticks` are `[x, text]`. */
function lineChart(lines, { domain, ticks = [], rules = [], dots = false }) {
  const [left, right, top, bottom] = [42, 292, 6, 96];
  const values = extent(lines.flatMap(({ points }) => points.map((point) => point[1])));
  const [x, y] = [scale(domain, left, right), scale(values, bottom, top)];
  const cursor = line(left, top, left, bottom, "var(--ink)", { visibility: "hidden" });
  const chart = svg(
    "svg",
    { viewBox: "0 0 300 114", role: "img" },
    unique(values).map((value) => [
      line(left, y(value), right, y(value), "var(--line)"),
      label(left - 6, y(value) + 3, "end", number(value)),
    ]),
    rules.map((at) => line(x(at), top, x(at), bottom, "var(--line)")),
    ticks.map(([at, text]) => label(x(at), 110, "middle", text)),
    lines.map(({ points, stroke }) => [
      svg("polyline", {
        points: points.map((point) => `${x(point[0])},${y(point[1])}`).join(" "),
        fill: "none",
        stroke,
        "stroke-width": 1.6,
      }),
      (dots || points.length === 1) &&
        points.map(([at, value, tip]) =>
          svg("circle", { cx: x(at), cy: y(value), r: 3, fill: stroke }, svg("title", {}, tip)),
        ),
    ]),
    cursor,
  );
  chart.moveCursor = (at) => build(cursor, { x1: x(at), x2: x(at), visibility: "visible" }, []);
  return chart;
}

/** The camera from above, forward being up. Rows hold a position and a viewing direction. */
function pathChart(turns, stroke) {
  const rows = turns.flatMap((turn) => [...turn.ideal, ...turn.estimated]);
  const [xs, zs] = [0, 2].map((axis) => extent(rows.map((row) => row[axis])));
  const unit = Math.min(230 / Math.max(xs[1] - xs[0], 1), 150 / Math.max(zs[1] - zs[0], 1));
  const x = (row) => 150 + (row[0] - (xs[0] + xs[1]) / 2) * unit;
  const y = (row) => 105 - (row[2] - (zs[0] + zs[1]) / 2) * unit;
  const draw = (path, tone, dashes) => {
    const end = path.at(-1);
    const points = path.map((row) => `${x(row)},${y(row)}`).join(" ");
    const style = { "stroke-dasharray": dashes };
    return [
      svg("polyline", { points, fill: "none", stroke: tone, "stroke-width": 2, ...style }),
      line(x(end), y(end), x(end) + 22 * end[3], y(end) - 22 * end[5], tone, style),
      svg("circle", { cx: x(end), cy: y(end), r: 2.5, fill: tone }),
    ];
  };
  const start = turns[0].estimated[0];
  return svg(
    "svg",
    { viewBox: "0 0 300 210", role: "img", class: "camera-path" },
    turns.map((turn) => draw(turn.ideal, "var(--soft)", "4 3")),
    turns.map((turn) => draw(turn.estimated, stroke, null)),
    svg("circle", { cx: x(start), cy: y(start), r: 5, fill: "none", stroke: "var(--ink)" }),
    turns.map(({ turn, estimated }) => {
      const end = estimated.at(-1);
      return label(x(end) + 30 * end[3], y(end) - 30 * end[5] + 3, "middle", turn);
    }),
    line(4, 204, 4 + unit / 2, 204, "var(--soft)"),
    label(4, 199, "start", "0.5 units"),
  );
}

/** Where the camera points through each turn, which a view from above hides when it stands still. */
function headingChart(turns, stroke) {
  const lines = [["ideal", "var(--soft)"], ["estimated", stroke]].map(([kind, tone]) => {
    let last = 0;
    const points = turns.flatMap((turn) =>
      turn[kind].map((row, place, all) => {
        const degrees = (Math.atan2(row[3], row[5]) * 180) / Math.PI;
        last = degrees + 360 * Math.round((last - degrees) / 360);
        return [turn.turn - 1 + place / Math.max(all.length - 1, 1), last];
      }),
    );
    return { points, stroke: tone };
  });
  const ticks = turns.map(({ turn, action }) => [turn - 0.5, action]);
  const domain = [turns[0].turn - 1, turns.at(-1).turn];
  return lineChart(lines, { domain, ticks, rules: turns.map(({ turn }) => turn) });
}
