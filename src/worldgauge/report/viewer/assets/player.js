// Models give a turn different lengths, so videos are kept in step by turns and not by seconds.
// A position counts turns from 0; a video without turns is one turn.

function positionAt(edges, seconds) {
  const next = edges.findIndex((edge) => edge > seconds);
  if (next < 0) return edges.length - 1;
  return next - 1 + (seconds - edges[next - 1]) / (edges[next] - edges[next - 1]);
}

function secondsAt(edges, position) {
  const turn = Math.min(Math.floor(position), edges.length - 2);
  return edges[turn] + (position - turn) * (edges[turn + 1] - edges[turn]);
}

/** `shown` holds `{video, run}`. `onMove` is told the position. */
function player(shown, turns, onMove) {
  const length = shown.some(({ video }) => video.edges) ? turns.length : 1;
  const screens = [];
  const edgesOf = ({ node, video }) =>
    video.edges ?? Array.from({ length: length + 1 }, (_, turn) => (node.duration * turn) / length);
  const loaded = () => screens.filter(({ node }) => node.duration > 0);

  const figures = shown.map(({ video, run }) => {
    const caption = h("figcaption", {}, severalRuns && [runName(run), " · "], video.file);
    if (!video.url) return h("figure", {}, h("p", { class: "failed" }, "The video is missing, broken or changed."), caption);
    const node = h("video", { src: video.url, playsinline: true, preload: "auto", onclick: () => toggle() });
    node.muted = true;
    node.addEventListener("error", () =>
      node.replaceWith(h("p", { class: "warn" }, "This video has moved or changed, or this browser cannot play it. `worldgauge view` makes a copy that browsers play.")),
    );
    screens.push({ node, video });
    return h("figure", {}, node, caption);
  });

  const slider = h("input", {
    type: "range", min: 0, max: length, step: "any", value: 0, "aria-label": "Position",
    oninput: () => seek(Number(slider.value)),
  });
  const button = h("button", { id: "play", onclick: () => toggle() }, "Play");
  const turnButtons = (length === turns.length ? turns : []).map(({ action }, turn) =>
    h("button", { title: action, onclick: () => seek(turn) }, `${turn + 1}. ${action}`),
  );
  let playing = false;

  function show(position) {
    slider.value = position;
    const current = Math.min(Math.floor(position + 1e-3), length - 1);
    turnButtons.forEach((node, turn) => node.toggleAttribute("aria-current", turn === current));
    onMove(position);
  }

  function seek(position) {
    for (const screen of loaded()) screen.node.currentTime = secondsAt(edgesOf(screen), position);
    show(position);
  }

  function toggle() {
    playing = !playing && loaded().length > 0;
    fill(button, playing ? "Pause" : "Play");
    if (playing && Number(slider.value) > length - 0.01) seek(0);
    // Pausing at once rejects the promise of `play`, which is no error.
    for (const { node } of loaded()) playing ? node.play().catch(() => {}) : node.pause();
    if (playing) requestAnimationFrame(follow);
  }

  function follow() {
    if (!playing) return;
    const [lead, ...others] = loaded();
    const position = positionAt(edgesOf(lead), lead.node.currentTime);
    const turn = Math.min(Math.floor(position), length - 1);
    const span = (screen) => secondsAt(edgesOf(screen), turn + 1) - secondsAt(edgesOf(screen), turn);
    for (const screen of others) {
      const rate = Math.max(0.1, Math.min(8, span(screen) / span(lead) || 1));
      const due = secondsAt(edgesOf(screen), position);
      if (screen.node.playbackRate !== rate) screen.node.playbackRate = rate;
      if (!screen.node.seeking && Math.abs(screen.node.currentTime - due) > 0.25 * rate) screen.node.currentTime = due;
    }
    show(position);
    if (lead.node.ended || !button.isConnected) toggle();
    else requestAnimationFrame(follow);
  }

  const perRun = Math.max(...index.runs.map((_, run) => shown.filter((one) => one.run === run).length));
  const columns = Math.min(perRun > 1 ? perRun : shown.length, 4);
  return [
    h("div", { class: "videos", style: `grid-template-columns: repeat(${columns}, minmax(0, 720px))` }, figures),
    h("div", { class: "transport" }, button, h("div", {}, slider, h("div", { class: "turns" }, turnButtons))),
  ];
}
