let texts = null;
const textAt = (place) => (texts ??= readData("texts"))[place];

function recordCell(record) {
  if (!record) return h("td", { class: "soft" }, "·");
  if (record.status !== "scored") {
    const tone = record.status === "failed" ? "bad" : "soft";
    return h("td", {}, badge([record.status, record.cause].filter(Boolean).join(": "), tone), record.reason);
  }
  const plain = (value) => (typeof value === "number" ? number(value) : String(value));
  const parts = Object.entries(record.components ?? {})
    .filter(([, value]) => typeof value !== "object")
    .map(([name, value]) => `${name} ${plain(value)}`);
  if (record.corrected !== undefined && record.corrected !== record.value) parts.push(`corrected ${number(record.corrected)}`);
  const summary = [
    record.value !== undefined && h("b", {}, `${number(record.value)} `),
    h("span", { class: "soft small" }, `${parts.join(", ")} `),
    (record.flags ?? []).map((flag) => badge(flag, "warn")),
  ];
  const body = () => h("pre", {}, JSON.stringify({ ...record.details, passes: record.passes }, null, 1));
  return h("td", {}, record.details || record.passes ? foldable({}, summary, body) : summary);
}

function scoreTable(details) {
  const isShown = (name) => details.some((detail) => detail?.records[name] && detail.records[name].status !== "skipped");
  const rows = index.metrics
    .filter(({ name }) => isShown(name))
    .map(({ name }) => h("tr", {}, h("td", {}, name), details.map((detail) => recordCell(detail?.records[name]))));
  const headings = index.runs.map((_, run) => h("th", {}, runName(run)));
  return section("Scores", h("div", { class: "compact" }, table(["", headings], rows)));
}

function cameraSection(details) {
  const figures = details.flatMap((detail, run) =>
    Object.values(detail?.records ?? {})
      .map((record) => record.view?.turns?.filter((turn) => turn.ideal && turn.estimated) ?? [])
      .filter((turns) => turns.length)
      .map((turns) => [
        h("figure", {}, h("h3", {}, runName(run), ", from above"), pathChart(turns, colour(run))),
        h("figure", {}, h("h3", {}, runName(run), ", heading in degrees"), headingChart(turns, colour(run))),
      ]),
  );
  const legend = "Grey is the ideal path, fitted to the size of the estimated one. The ring is the start, and each whisker shows where the camera looks as a turn ends.";
  return figures.length > 0 && section("Camera path", h("div", { class: "grid" }, figures), note(legend));
}

function curveCharts(details, turns) {
  return index.metrics.flatMap(({ name }) => {
    const curves = details.map((detail) => detail?.records[name]?.view?.curve);
    const first = curves.find((curve) => curve?.values.length);
    if (!first) return [];
    const lines = curves.flatMap((curve, run) => {
      if (!curve?.values.length) return [];
      const video = details[run].videos[0];
      const edges = video?.edges ?? [0, video?.seconds ?? Math.max(curve.seconds.at(-1), 1e-9)];
      const points = curve.seconds.map((at, place) => [positionAt(edges, at), curve.values[place]]);
      return [{ points, stroke: colour(run) }];
    });
    const byTurn = details.some((detail) => detail?.videos[0]?.edges);
    const ticks = byTurn ? turns.map((_, turn) => [turn + 0.5, `turn ${turn + 1}`]) : [[0, "start"], [1, "end"]];
    const rules = byTurn ? [...turns.keys()].slice(1) : [];
    const chart = lineChart(lines, { domain: [0, byTurn ? turns.length : 1], ticks: ticks.length > 6 ? [] : ticks, rules });
    return [{ chart, figure: h("figure", {}, h("h3", {}, name), chart, h("figcaption", {}, first.label)) }];
  });
}

function callView(call) {
  const part = (stored) => {
    if (typeof stored === "number") {
      const text = textAt(stored);
      return text.length < 60 && !text.includes("\n") ? h("span", { class: "soft small" }, ` ${text} `) : h("pre", {}, text);
    }
    const [kind, src, frame] = stored;
    if (kind === "video") return h("video", { src, controls: true });
    return h("img", { src, alt: "Shown to the judge", title: frame !== null && `Frame ${frame}` });
  };
  const reply = call.error ?? textAt(call.reply);
  const summary = [
    h("b", {}, call.metric),
    ` ${call.name ?? ""}${call.repeat ? `, pass ${call.repeat + 1}` : ""} `,
    h("span", { class: call.error ? "failed" : "soft" }, reply.length > 110 ? `${reply.slice(0, 110)}…` : reply),
  ];
  const tokens = call.usage && `${call.model ?? ""}: ${call.usage.input_tokens} tokens in, ${call.usage.output_tokens} out`;
  return foldable({ class: "call" }, summary, () => [
    textAt(call.system) && [h("h3", {}, "System"), h("pre", {}, textAt(call.system))],
    [h("h3", {}, "Question"), call.parts.map(part)],
    [h("h3", {}, "Reply"), h("pre", {}, reply), note(tokens)],
  ]);
}

function casePage(text) {
  const place = Number(text);
  const entry = index.cases[place];
  if (!entry) return section("There is no such case.");
  const details = readData(`case-${place}`);
  const about = details.find(Boolean).about;
  const turns = about.turns ?? [];
  const curves = curveCharts(details, turns);
  const shown = details.flatMap((detail, run) => (detail?.videos ?? []).map((video) => ({ video, run })));
  const order = listedPlaces();
  const neighbour = (step, name) => {
    const other = order[order.indexOf(place) + step];
    return other !== undefined && h("a", { href: `#case/${other}` }, name);
  };
  const tags = Object.entries(entry.tags).map(([tag, value]) => badge(`${tag}: ${value}`));
  return [
    section(
      null,
      h("div", { class: "row" }, h("h1", {}, caseName(entry)), h("span", { style: "flex:1" }, tags), neighbour(-1, "← Previous"), neighbour(1, "Next →")),
      about.prompt && h("p", { class: "soft" }, about.prompt),
      shown.length > 0 && player(shown, turns, (position) => curves.forEach(({ chart }) => chart.moveCursor(position))),
    ),
    details.map((detail, run) => detail && panelSections(detail.panels, run, detail.videos)),
    cameraSection(details),
    curves.length > 0 && section("Frame by frame", h("div", { class: "grid" }, curves.map(({ figure }) => figure))),
    scoreTable(details),
    details.map((detail, run) => detail?.calls.length > 0 && section(["Judge calls", severalRuns && [" · ", runName(run)]], detail.calls.map(callView))),
  ];
}
