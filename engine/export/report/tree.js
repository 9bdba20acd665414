// The nodes, and what the page says about one. Users' text only ever enters the page as text nodes.
const $ = (id) => document.getElementById(id);
const tree = JSON.parse($("tree").textContent);
const hasClasses = tree.classes.length > 0, hasEvent = tree.event !== null;

const byId = new Map();
const nodes = tree.nodes.id.map((id, place) => {
  const node = { place, children: [], size: 1 };
  for (const [property, values] of Object.entries(tree.nodes)) node[property] = values[place];
  node.parent = byId.get(node.parent);
  node.depth = node.parent ? node.parent.depth + 1 : 0;
  node.parent?.children.push(node);
  if (hasClasses) node.prediction = tree.classes[node.value];
  node.action = node.stop ? tree.actions[node.action] : undefined;
  Object.assign(node, tree.annotations[id]);
  byId.set(id, node);
  return node;
});
for (const node of nodes.slice(1).reverse()) node.parent.size += node.size;
for (const id of tree.folded) byId.get(id).folded = true;
let selected = nodes[0];
$("explore").hidden = $("segments").hidden = false;

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS($("canvas").namespaceURI, tag), attributes, children);

const classColour = (place) => `var(--c${place % tree.colours})`;
const colourOf = (node) => `var(--${node.colour})`;
const swatch = (colour) => html("i", { style: `background: ${colour}` });

const FORMATS = {
  short: new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }),
  count: new Intl.NumberFormat("en"),
  share: new Intl.NumberFormat("en", { style: "percent", minimumFractionDigits: 1 }),
  ratio: new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 }),
  number: new Intl.NumberFormat("en", { maximumSignificantDigits: 4 }),
  impurity: new Intl.NumberFormat("en", { maximumSignificantDigits: 4 }),
};
const written = (value, style) =>
  value === null ? "–" : Math.abs(value) >= 1000 && Math.abs(value) < 1e15 && style === "number"
    ? FORMATS.count.format(Math.round(value))
    : FORMATS[style].format(value);
const counted = (count, noun) => `${written(count, "count")} ${noun}${count === 1 ? "" : "s"}`;
const leadOf = (node) => (hasEvent ? `${written(node.rate, "share")} ${tree.event}` : node.prediction);
const actionOf = (node) => (node.action ? html("span", { class: "action", style: `--own: ${node.action.colour}` }, node.action.name) : "");

function ruleOf(node) {
  const path = [];
  for (let step = node; step.parent; step = step.parent) path.push(step);
  const parts = [...new Map(path.reverse().map((step) => [step.parent.column, step.demand])).values()];
  const needsBrackets = (part) => parts.length > 1 && /or (is )?blank$/.test(part);
  return parts.map((part) => (needsBrackets(part) ? `(${part})` : part)).join(" and ") || "all rows";
}

function showDetails(node) {
  const line = (name, value, title = "") =>
    html("tr", { title }, html("td", {}, ...name), html("td", { class: "figure" }, value));
  const measures = [...tree.measures, tree.impurity, ...(node.stop ? [] : [tree.gain])].map((measure) =>
    line([measure.name], written(measure.values[node.place], measure.style), measure.meaning));
  const counts = node.counts.map(([place, rows]) =>
    line([swatch(classColour(place)), tree.classes[place]], written(rows, "count")));
  $("details").replaceChildren(
    html("b", {}, `${node.stop ? "Leaf" : "Node"} ${node.id}${node.name ? `: ${node.name}` : ""}`),
    html("p", {}, ruleOf(node)),
    ...(node.note ? [html("h3", {}, "Note"), html("p", {}, node.note)] : []),
    html("p", {}, html("b", {}, hasEvent ? `${leadOf(node)} ` : ""), actionOf(node)),
    html("h3", {}, "Prediction"),
    html("p", {}, `${tree.target} = `, html("b", {}, node.prediction), html("em", {}, node.overridden ? " set by hand" : "")),
    html("h3", {}, "Figures"),
    html("table", {}, ...measures),
    ...(counts.length ? [html("h3", {}, "Training rows"), html("table", {}, ...counts)] : []),
    html("h3", {}, node.stop ? "Why it is a leaf" : "Splits on"),
    html("p", {}, node.stop ? tree.stops[node.stop] : tree.columns[node.column]),
  );
}
