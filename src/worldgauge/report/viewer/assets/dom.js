"use strict";
// Everything is built from nodes and text nodes, so no name, prompt or reply is read as markup.

const readData = (id) => JSON.parse(document.getElementById(id).textContent);
const index = readData("index");
const severalRuns = index.runs.length > 1;
const hasRepeats = index.cases.some((entry) => entry.repeat > 0);

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

const h = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const fill = (node, ...children) => (node.replaceChildren(), build(node, {}, children));

const colour = (run) => `var(--run${run % 6})`;
const dot = (run) => h("span", { class: "dot", style: `background:${colour(run)}` });
const runName = (run) => [dot(run), index.runs[run].label];
const note = (text) => text && h("p", { class: "soft small" }, text);
const badge = (text, tone = "soft") => h("span", { class: `badge ${tone}` }, text);
const section = (title, ...children) => h("section", {}, title && h("h2", {}, title), children);
const unique = (items) => [...new Set(items)];
const natural = new Intl.Collator("en", { numeric: true }).compare;

function number(value, digits = 3) {
  if (value === null || value === undefined) return "–";
  return value.toFixed(Math.abs(value) >= 10 ? 1 : digits);
}

const signed = (value) => (value > 0 ? "+" : "") + number(value);
const range = (bounds) => (bounds ? `${number(bounds[0])} to ${number(bounds[1])}` : "");
const numberCell = (...content) => h("td", { class: "number" }, content);

/** A heading that starts with ">" is set to the right, over numbers. */
function table(headings, rows) {
  const heading = (text) =>
    typeof text !== "string" ? text : h("th", { class: text[0] === ">" && "number" }, text.replace(/^>/, ""));
  return h("table", {}, h("thead", {}, h("tr", {}, headings.flat().map(heading))), h("tbody", {}, rows));
}

/** Lets a long name wrap after its underscores. */
const wrappable = (name) => name.split(/(?<=_)/).map((part) => [part, h("wbr")]);

const caseName = ({ id, repeat }) => (hasRepeats ? `${id} #${repeat}` : id);
const caseLink = (place) => h("a", { href: `#case/${place}` }, caseName(index.cases[place]));
const commas = (items) => items.map((item, place) => [place > 0 && ", ", item]);

/** A `details` element whose body is made when it is first opened. */
function foldable(attributes, summary, body) {
  const node = h("details", attributes, h("summary", {}, summary));
  node.addEventListener("toggle", () => build(node, {}, [body()]), { once: true });
  return node;
}
