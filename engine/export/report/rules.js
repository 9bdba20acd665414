// The table of rules. It is sorted and filtered whole, and written a page at a time.
const PAGE = 50, MOST_PRINTED = 5000;
const leaves = tree.leaves.map((id) => byId.get(id));
let order = null, listed = PAGE;

function markRule() {
  for (const row of $("rules").tBodies[0].rows) row.classList.toggle("selected", Number(row.dataset.node) === selected.id);
}

function ruleRow(node) {
  const said = [node.name, node.note, node.overridden && "prediction set by hand"].filter(Boolean).join(" · ");
  const cell = (name, attributes, ...children) => html("td", { "data-name": name, ...attributes }, ...children);
  const row = html("tr", { "data-node": node.id },
    html("td", {}, html("button", { "aria-label": `Show leaf ${node.id} in the tree` }, node.id)),
    html("td", { class: "rule" }, swatch(colourOf(node)), ruleOf(node), html("div", {}, html("small", {}, said))),
    cell(tree.target, {}, node.prediction),
    ...tree.measures.map((measure) => cell(measure.name, { class: "figure" }, written(measure.values[node.place], measure.style))),
    ...(tree.actions.length ? [html("td", {}, actionOf(node))] : []));
  row.onclick = () => {
    select(node);
    $("explorer").scrollIntoView({ block: "nearest" });
  };
  return row;
}

function listRules(most = listed) {
  const predicts = $("predicts").value, least = Number($("least").value);
  const kept = leaves.filter((node) => node.rows >= least && (predicts === "" || node.value === Number(predicts)));
  if (order) {
    const key = (node) => order.sign * (order.values[node.place] ?? order.sign * Number.MAX_VALUE);
    kept.sort((first, second) => key(first) - key(second));
  }
  $("rules").tBodies[0].replaceChildren(...kept.slice(0, most).map(ruleRow));
  const tests = [predicts && `predict ${tree.classes[predicts]}`, least > 0 && `have at least ${counted(least, "row")}`].filter(Boolean);
  const passing = tests.length ? `: those that ${tests.join(" and ")}` : "";
  $("rule-count").textContent = `Showing ${written(Math.min(most, kept.length), "count")} of ${counted(leaves.length, "segment")}${passing}`;
  $("more").hidden = kept.length <= listed;
  stackIfTooWide();
  markRule();
}

function stackIfTooWide() {
  $("rules").classList.remove("stacked");
  $("rules").classList.toggle("stacked", $("rules").offsetWidth > $("segments").clientWidth);
}

function sortingHeading(name, values, attributes) {
  const heading = html("th", attributes, html("button", {}, name));
  heading.onclick = () => {
    order = { values, sign: order?.values === values ? -order.sign : -1 };
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", order.sign > 0 ? "ascending" : "descending");
    listRules();
  };
  return heading;
}

$("rules").tHead.rows[0].append(
  sortingHeading("leaf", tree.nodes.id, {}),
  html("th", {}, "rule"),
  sortingHeading(tree.target, tree.nodes.value, {}),
  ...tree.measures.map((measure) => sortingHeading(measure.name, measure.values, { class: "figure", title: measure.meaning })),
  ...(tree.actions.length ? [html("th", {}, "action")] : []));
$("class-filter").hidden = !hasClasses;
$("predicts").append(...tree.classes.map((label, value) => html("option", { value }, label)));
$("predicts").onchange = $("least").oninput = () => listRules();
$("more").onclick = () => {
  listed *= 2;
  listRules();
};
window.onresize = () => matchMedia("print").matches || stackIfTooWide();
window.onbeforeprint = () => {
  listRules(MOST_PRINTED);
  $("rules").classList.add("stacked");
};
window.onafterprint = () => listRules();
listRules();
