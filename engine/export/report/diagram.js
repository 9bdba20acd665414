// The diagram: layout, cards, pan, zoom and folds.
const WIDTH = 164, LEADING = 16, STEP_X = 180, BAND = 24, MOST_SHOWN = 4000;
const view = { x: 0, y: 0, scale: 1 };
const ruler = document.createElement("canvas").getContext("2d");
let shown = [];
// A long column's name takes more lines, and all cards are as high as the highest needs.
const asked = new Set(nodes.filter((node) => !node.stop).map((node) => node.column));
const questions = new Map([...asked].map((column) => [column, wrapped(`${tree.columns[column]}?`, WIDTH - 20, "600 14px")]));
const HEIGHT = 62 + LEADING * Math.max(1, ...[...questions.values()].map((lines) => lines.length)), STEP_Y = HEIGHT + 68;

const openChildren = (node) => (node.folded ? [] : node.children);

// Each subtree is pushed against its left neighbour, level by level. Outlines run from the deepest level up.
function layOut() {
  shown = [];
  for (let place = 0; place < nodes.length; place += nodes[place].folded ? nodes[place].size : 1) shown.push(nodes[place]);
  for (const node of [...shown].reverse()) {
    const children = openChildren(node);
    let outline = [];
    for (const child of children) {
      const own = child.outline, shared = Math.min(own.length, outline.length);
      child.offset = 0;
      for (let up = 1; up <= shared; up++) {
        child.offset = Math.max(child.offset, outline.at(-up)[1] - own.at(-up)[0] + STEP_X);
      }
      for (const edges of own) { edges[0] += child.offset; edges[1] += child.offset; }
      for (let up = 1; up <= shared; up++) {
        own.at(-up)[0] = outline.at(-up)[0];
        outline.at(-up)[1] = own.at(-up)[1];
      }
      if (own.length > outline.length) outline = own;
    }
    const middle = children.length ? children.at(-1).offset / 2 : 0;
    for (const child of children) child.offset -= middle;
    for (const edges of outline) { edges[0] -= middle; edges[1] -= middle; }
    outline.push([0, 0]);
    node.outline = outline;
  }
  for (const node of shown) {
    node.x = node.parent ? node.parent.x + node.offset : 0;
    node.y = node.depth * STEP_Y;
  }
}

function fitted(text, room, font) {
  ruler.font = `${font} Inter, system-ui, sans-serif`;
  const letters = [...text].slice(0, 60);
  let kept = letters.join("");
  while (letters.length > 1 && ruler.measureText(kept).width > room) {
    letters.pop();
    // A part of a number would be another number.
    kept = `${letters.join("").replace(/-?\d[-+\d.,:e]*$/, "")}…`;
  }
  return [kept, ruler.measureText(kept).width];
}

// Lines end between words, at a name's joints, or failing those between letters.
function wrapped(text, room, font) {
  ruler.font = `${font} Inter, system-ui, sans-serif`;
  const fits = (line) => ruler.measureText(line.trim()).width <= room;
  const divided = (at) => (part) => (fits(part) ? [part] : part.split(at));
  const lines = [""];
  for (const part of text.split(/(?<= )/).flatMap(divided(/(?<=[_-])|(?<=[a-z])(?=[A-Z])/)).flatMap(divided(/(?:)/u))) {
    lines.push(fits(lines.at(-1) + part) ? lines.pop() + part : part);
  }
  return lines;
}

function pill(x, y, text, attributes = {}) {
  const [kept, width] = fitted(text, WIDTH - 12, "12px");
  return svg("g", attributes,
    svg("title", {}, text),
    svg("rect", { class: "frame", x: x - width / 2 - 9, y: y - 10, width: width + 18, height: 20, rx: 10 }),
    svg("text", { x, y: y + 4, "text-anchor": "middle" }, kept));
}

function band(node) {
  const top = node.parent.y + HEIGHT, middle = (top + node.y) / 2;
  const d = `M${node.parent.x} ${top}C${node.parent.x} ${middle} ${node.x} ${middle} ${node.x} ${node.y}`;
  return svg("path", { class: "band", d, stroke: colourOf(node), "stroke-width": 1.5 + (BAND * node.rows) / nodes[0].rows });
}

function card(node) {
  const left = -WIDTH / 2 + 10, room = WIDTH - 20;
  const percent = hasClasses && !hasEvent && node.rows ? `(${Math.round(node.rate * 100)}%)` : "";
  const parts = hasClasses && !hasEvent ? node.shares.map(([place, share]) => [classColour(place), share]) : [[colourOf(node), node.rate ?? Number(!hasClasses)]];
  let x = left;
  const bar = parts.map(([fill, part]) => svg("rect", { x: (x += room * part) - room * part, y: 28, width: room * part, height: 6, fill }));
  const measure = tree.measures[tree.onCards];
  const outcome = node.action?.name ?? [hasEvent ? `predicts ${node.prediction}` : `leaf ${node.id}`, node.overridden && "set by hand"].filter(Boolean).join(", ");
  const foot = node.stop ? outcome : `${tree.columns[node.column]}?`;
  const rows = counted(node.rows, "row") + (node.note ? " ✎" : "");
  const aside = node.name || (measure ? `${measure.name} ${FORMATS.short.format(measure.values[node.place] ?? NaN)}`.replace(/NaN$/, "–") : "");
  node.element = svg("g", { class: "card", "data-node": node.id, transform: `translate(${node.x} ${node.y})` },
    svg("title", {}, `${leadOf(node)}\n${aside}\n${foot}`),
    svg("rect", { class: "frame", x: -WIDTH / 2, width: WIDTH, height: HEIGHT, rx: 8 }),
    svg("text", { class: "strong", x: left, y: 20 }, fitted(leadOf(node), percent ? room - 40 : room, "600 14px")[0]),
    svg("text", { x: -left, y: 20, "text-anchor": "end" }, percent),
    svg("rect", { class: "tint", x: -WIDTH / 2, width: WIDTH, height: HEIGHT, rx: 8, fill: colourOf(node), opacity: node.stop ? 0.16 : 0.06 }),
    svg("rect", { x: left, y: 28, width: room, height: 6, fill: "var(--border)" }),
    ...bar,
    svg("text", { class: "muted", x: left, y: 49 }, rows),
    svg("text", { class: "muted", x: -left, y: 49, "text-anchor": "end" }, fitted(aside, room - 6 - fitted(rows, room, "12px")[1], "12px")[0]),
    ...(node.action ? [svg("rect", { x: left, y: 55, width: room, height: 17, rx: 8, fill: node.action.colour, opacity: 0.25 })] : []),
    ...(node.stop ? [fitted(foot, room, "12px")[0]] : questions.get(node.column)).map((line, place) =>
      svg("text", { class: node.action ? "" : node.stop ? "muted" : "strong", y: 67 + place * LEADING, "text-anchor": "middle" }, line)));
  if (node.parent) node.element.append(pill(0, -20, node.label));
  if (!node.stop) {
    const words = node.folded ? `+ ${counted(node.size - 1, "node")} folded` : "−";
    node.element.append(pill(node.folded ? 0 : WIDTH / 2 - 20, HEIGHT + 4, words, { class: "toggle" }));
  }
  return node.element;
}

// The anchor stays where it is on the screen.
function draw(anchor = nodes[0]) {
  const before = anchor.x ?? 0;
  layOut();
  view.x += (before - anchor.x) * view.scale;
  const under = svg("g", {}), over = svg("g", {});
  for (const node of shown) {
    if (node.parent) under.append(band(node));
    over.append(card(node));
  }
  $("world").replaceChildren(under, over);
  selected.element?.classList.add("selected");
  const more = shown.reduce((count, node) => count + (node.folded ? node.children.length : 0), 0);
  $("unfold").disabled = !more || shown.length + more > MOST_SHOWN;
  $("fold").disabled = shown.length === 1;
  move();
}

function move() {
  $("world").setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);
}

function zoom(factor, x = $("canvas").clientWidth / 2, y = $("canvas").clientHeight / 2) {
  const scale = Math.min(4, Math.max(0.001, view.scale * factor));
  view.x = x - ((x - view.x) * scale) / view.scale;
  view.y = y - ((y - view.y) * scale) / view.scale;
  view.scale = scale;
  move();
}

// Below the least scale, it shows the root instead.
function fit(least = 0) {
  const box = $("world").getBBox(), { clientWidth, clientHeight } = $("canvas");
  view.scale = Math.min(1.15, (clientWidth - 40) / box.width, (clientHeight - 84) / box.height);
  view.x = clientWidth / 2 - (box.x + box.width / 2) * view.scale;
  view.y = clientHeight / 2 - 8 - (box.y + box.height / 2) * view.scale;
  if (view.scale < least) Object.assign(view, { x: clientWidth / 2, y: 20, scale: least });
  move();
}

function select(node) {
  selected.element?.classList.remove("selected");
  selected = node;
  let wasHidden = false;
  for (let step = node.parent; step; step = step.parent) {
    wasHidden ||= step.folded;
    step.folded = false;
  }
  if (wasHidden) draw();
  node.element.classList.add("selected");
  const x = view.x + node.x * view.scale, y = view.y + (node.y + HEIGHT / 2) * view.scale;
  const { clientWidth, clientHeight } = $("canvas");
  if (x < 20 || x > clientWidth - 20) view.x += clientWidth / 2 - x;
  if (y < 20 || y > clientHeight - 20) view.y += clientHeight / 2 - y;
  move();
  showDetails(node);
  markRule();
}

function toggle(node) {
  if (node.stop) return;
  node.folded = !node.folded;
  draw(node);
}

function unfoldLevel() {
  for (const node of shown.filter((end) => end.folded)) {
    node.folded = false;
    for (const child of node.children) child.folded = !child.stop;
  }
  draw();
  fit();
}

function foldLevel() {
  const deepest = shown.reduce((most, node) => Math.max(most, node.depth), 0);
  for (const node of shown) if (node.depth === deepest) node.parent.folded = true;
  draw();
  fit();
}

let drag = null;
$("canvas").addEventListener("pointerdown", (event) => {
  if (event.button) return;
  drag = { x: event.clientX - view.x, y: event.clientY - view.y, target: event.target, moved: false };
  $("canvas").setPointerCapture(event.pointerId);
});
$("canvas").addEventListener("pointermove", (event) => {
  if (!drag) return;
  const x = event.clientX - drag.x, y = event.clientY - drag.y;
  drag.moved ||= Math.hypot(x - view.x, y - view.y) > 4;
  if (drag.moved) Object.assign(view, { x, y });
  move();
});
$("canvas").addEventListener("pointerup", () => {
  const hit = drag && !drag.moved && drag.target.closest(".card");
  if (hit) {
    select(byId.get(Number(hit.dataset.node)));
    if (drag.target.closest(".toggle")) toggle(selected);
  }
  drag = null;
});
$("canvas").addEventListener("pointercancel", () => (drag = null));
$("canvas").addEventListener("wheel", (event) => {
  // The plain wheel scrolls the page. A pinch on a touchpad comes with Ctrl.
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  const box = $("canvas").getBoundingClientRect();
  zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.clientX - box.left, event.clientY - box.top);
}, { passive: false });
$("canvas").addEventListener("keydown", (event) => {
  const go = (node) => node && select(node);
  const beside = (step) => {
    const row = shown.filter((node) => node.depth === selected.depth);
    go(row[row.indexOf(selected) + step]);
  };
  const act = {
    ArrowUp: () => go(selected.parent),
    ArrowDown: () => go(selected.children[0]),
    ArrowLeft: () => beside(-1),
    ArrowRight: () => beside(1),
    Enter: () => toggle(selected),
    "+": () => zoom(1.25),
    "-": () => zoom(0.8),
  }[event.key];
  if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  act();
});
$("zoom-in").onclick = () => zoom(1.25);
$("zoom-out").onclick = () => zoom(0.8);
$("fit").onclick = () => fit();
$("unfold").onclick = unfoldLevel;
$("fold").onclick = foldLevel;

if (hasClasses && (!hasEvent || nodes[0].colour.startsWith("c"))) {
  $("legend").append(...tree.classes.slice(0, 24).map((label, place) => html("span", {}, swatch(classColour(place)), label)));
}
draw();
new ResizeObserver(() => $("canvas").clientWidth && fit(0.65)).observe($("stage"));
showDetails(selected);
