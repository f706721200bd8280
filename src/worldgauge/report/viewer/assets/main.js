const PAGES = { overview: overviewPage, breakdowns: breakdownsPage, cases: casesPage, case: casePage };

function switchTheme() {
  const root = document.documentElement;
  const isDark = root.style.colorScheme ? root.style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.style.colorScheme = isDark ? "light" : "dark";
}

document.title = `${index.runs.map((run) => run.label).join(", ")} on ${index.title}`;
const tabs = ["Overview", breakdownNames.length > 0 && "Breakdowns", "Cases"]
  .filter(Boolean)
  .map((name) => h("a", { href: `#${name.toLowerCase()}` }, name));
const main = h("main");
const runLine = ({ terms, summary }, run) =>
  h(
    "p",
    {},
    severalRuns && [runName(run), " "],
    h("span", { class: "soft" }, `${terms} `),
    !summary.complete && badge("incomplete", "bad"),
  );
document.body.append(
  h(
    "header",
    {},
    h("h1", {}, document.title),
    index.runs.map(runLine),
    h("nav", {}, tabs, h("button", { class: "small", onclick: switchTheme }, "Light / dark")),
  ),
  main,
  h("footer", {}, `${index.credit} Scored with worldgauge.`),
);

function route() {
  const [wanted, argument] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(PAGES, wanted) ? wanted : "overview";
  for (const tab of tabs) tab.toggleAttribute("aria-current", tab.hash.startsWith(`#${name}`));
  fill(main, PAGES[name](argument));
  scrollTo(0, 0);
}

addEventListener("hashchange", route);
route();
