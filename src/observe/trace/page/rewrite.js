// One rewrite: its rule, both sides as trees, and its bindings.

const CHARACTER_WIDTH = 7.3;
const LINE_HEIGHT = 15;
const PADDING = 6;
const GAP = { across: 10, down: 20 };
const MAX_CHARACTERS = 22;
const MIN_SCALE = 0.7; // a picture that is wider still has to be scrolled

// Names that tell nodes apart mostly do so at their end.
function shortened(text) {
  const letters = [...text];
  return letters.length <= MAX_CHARACTERS ? text : `${letters.slice(0, 7).join("")}…${letters.slice(-14).join("")}`;
}

function rowWidth(boxes) {
  return boxes.reduce((width, box) => width + box.span + GAP.across, -GAP.across);
}

// A box knows its own size, and the span and depth of all that hangs from it.
function measure(term, isRoot) {
  if (term.context) return measure({ leaf: `${term.op} ${term.value}`, value: term.value }, false);
  const head = term.op ? term.op + (term.output ? `.${term.output}` : "") : term.leaf.replace(/^elided\((.*)\)$/, "$1");
  const attributes = term.attributes?.split(/, (?=\w+=)/) ?? [];
  const lines = [head, ...attributes, ...(isRoot && term.value ? [term.value] : [])].map(shortened);
  const width = Math.max(...lines.map((line) => line.length)) * CHARACTER_WIDTH + 2 * PADDING;
  const height = lines.length * LINE_HEIGHT + PADDING;
  const inputs = (term.inputs ?? []).map((input) => measure(input, false));
  const depth = height + Math.max(0, ...inputs.map((input) => input.depth + GAP.down));
  const title = [term.value, head, ...attributes].filter(Boolean).join("\n");
  return { term, lines, title, width, height, inputs, depth, span: Math.max(width, rowWidth(inputs)) };
}

function drawBox(box, x, y, isBefore, actions) {
  const { term, width, height } = box;
  const name = term.value ?? (term.new ? undefined : term.leaf);
  const kind = term.new ? "new" : isBefore && term.op ? "old" : "";
  return svg("g", { class: `${kind} ${name ? "named" : ""}`, click: () => name && actions.showNode(name) },
    svg("title", {}, box.title),
    svg("rect", { x: x - width / 2, y, width, height, rx: term.op ? 4 : 10 }),
    ...box.lines.map((line, i) => svg("text", { x, y: y + (i + 1) * LINE_HEIGHT, class: i ? "detail" : "" }, line)));
}

// Draws boxes side by side around `x`. If they have a reader, its lower edge lies one gap above.
function drawBoxes(picture, boxes, x, y, hasReader, draw) {
  let left = x - rowWidth(boxes) / 2;
  for (const box of boxes) {
    const [middle, bend] = [left + box.span / 2, y - GAP.down / 2];
    const curve = `M${x},${y - GAP.down} C${x},${bend} ${middle},${bend} ${middle},${y}`;
    if (hasReader) picture.append(svg("path", { d: curve }));
    picture.append(draw(box, middle, y));
    drawBoxes(picture, box.inputs, middle, y + box.height + GAP.down, true, draw);
    left += box.span + GAP.across;
  }
}

function drawSide(side, terms, actions) {
  const boxes = terms.map((term) => measure(term, true));
  const [width, height] = [rowWidth(boxes) + 2, Math.max(...boxes.map((box) => box.depth)) + 2];
  const picture = svg("svg", { width, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": side });
  picture.style.minWidth = `${width * MIN_SCALE}px`;
  drawBoxes(picture, boxes, width / 2, 1, false, (box, x, y) => drawBox(box, x, y, side === "Before", actions));
  return html("div", { class: "side" }, html("h3", {}, side), picture);
}

function drawRule(rule) {
  if (!rule.source) return [html("p", { class: "faint" }, "built into the engine")];
  const place = `${rule.file}:${rule.line}:${rule.column}`;
  return [html("p", { class: "faint" }, place), html("pre", {}, `rule ${rule.source}`)];
}

function drawLosers(run, losers = []) {
  return losers.map((loser) => html("div", { class: "loser" },
    html("h3", {}, `${loser.rule} lost this node`),
    ...drawRule(run.rules.get(loser.rule_id))));
}

function drawRewrite(run, rewrite, actions) {
  const node = rewrite.node_name ?? rewrite.value;
  const where = node ? `at ${node}` : `${counted(rewrite.count, "change")} across the graph`;
  const sides = rewrite.before.length
    ? [drawSide("Before", rewrite.before, actions), drawSide("After", rewrite.after, actions)]
    : [];
  byId("rewrite").replaceChildren(
    html("h2", {}, `Step ${numeral(rewrite.step)}: ${rewrite.rule}`),
    html("p", {}, `pass ${rewrite.pass}, round ${rewrite.round}, ${where}`),
    ...drawRule(run.rules.get(rewrite.rule_id)),
    html("div", { class: "sides" }, ...sides),
    html("dl", {}, ...rewrite.bindings.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)])),
    ...drawLosers(run, rewrite.losers));
}

// A rule that the filter names is worth showing even if it never fired.
function drawNoRewrite(run, name) {
  const rule = [...run.rules.values()].find((known) => known.rule === name);
  byId("rewrite").replaceChildren(
    html("h2", {}, run.rewrites.length ? "No rewrite passes the filter" : "No rule fired"),
    ...(rule ? drawRule(rule) : []));
}
