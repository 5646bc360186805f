// Saturation: how many e-nodes each rule added in each round, and the e-graph itself if it is small.

const COLOURS = ["#1f77d0", "#e8781a", "#2a9d57", "#d0453b", "#8d63c9", "#a0705a", "#d667b0", "#14a5b5"];
const OTHER_COLOUR = "#8a93a1";
const PLOT = { width: 420, height: 190, left: 56, top: 8, bottom: 34 };
const CLASS = { padding: 6, across: 18, down: 34, height: 21 };

// The rules that added any, those that added most first.
function growersOf(pass) {
  const totals = new Map();
  for (const { rule_id, rule, nodes } of pass.growth)
    totals.set(rule_id, { rule_id, rule, nodes: nodes + (totals.get(rule_id)?.nodes ?? 0) });
  const growers = [...totals.values()].filter((one) => one.nodes).sort((a, b) => b.nodes - a.nodes);
  return growers.map((one, i) => ({ ...one, colour: COLOURS[i] ?? OTHER_COLOUR }));
}

function plotGrowth(pass, growers, actions) {
  const byRule = new Map(growers.map((one, rank) => [one.rule_id, { ...one, rank }]));
  const bars = pass.growth.filter((one) => one.nodes);
  bars.sort((a, b) => byRule.get(a.rule_id).rank - byRule.get(b.rule_id).rank);
  const heights = new Array(pass.rounds + 1).fill(0);
  const bases = bars.map((one) => (heights[one.round] += one.nodes) - one.nodes);
  const most = heights.reduce((a, b) => Math.max(a, b), 1);
  const step = PLOT.width / Math.max(pass.rounds, 1);
  const x = (round) => PLOT.left + (round - 0.5) * step;
  const y = (nodes) => PLOT.top + PLOT.height * (1 - nodes / most);
  const every = Math.ceil(pass.rounds / 12);
  const rounds = Array.from({ length: Math.floor(pass.rounds / every) }, (_, i) => (i + 1) * every);
  return svg("svg", { class: "growth", width: PLOT.left + PLOT.width + 8, height: y(0) + PLOT.bottom },
    ...[...new Set([0, Math.round(most / 2), most])].flatMap((nodes) => [
      svg("path", { d: `M${PLOT.left},${y(nodes)} h${PLOT.width}` }),
      svg("text", { x: PLOT.left - 6, y: y(nodes) + 4, class: "end" }, numeral(nodes))]),
    ...bars.map((one, i) => svg("rect", {
      x: x(one.round) - 0.4 * step, width: 0.8 * step,
      y: y(bases[i] + one.nodes), height: y(0) - y(one.nodes),
      fill: byRule.get(one.rule_id).colour, click: () => actions.showRule(one),
    }, svg("title", {}, `${one.rule}, round ${one.round}: ${counted(one.nodes, "new node")}, ` +
      `${counted(one.merges, "merge")}, ${numeral(one.matches)} matched${one.held_back ? ", held back" : ""}`))),
    ...rounds.map((round) => svg("text", { x: x(round), y: y(0) + 14 }, `${round}`)),
    svg("text", { x: PLOT.left + PLOT.width / 2, y: y(0) + 30 }, "new e-nodes in each round"));
}

function legendOf(growers, actions) {
  return html("table", { class: "legend" }, ...growers.map((one) => html("tr", {},
    html("td", {}, html("span", { style: `background: ${one.colour}` }),
      html("button", { click: () => actions.showRule(one) }, one.rule)),
    html("td", {}, numeral(one.nodes)))));
}

// A class lies above those that it reads, except where that would close a cycle. The result's e-nodes go first.
function levelsOf(classes) {
  const levels = [];
  const visit = (index) => {
    if (levels[index] !== undefined) return levels[index];
    levels[index] = -1;
    const nodes = classes[index].filter((node) => node.chosen);
    const reads = (nodes.length ? nodes : classes[index]).flatMap((node) => node.inputs.filter((i) => i !== null));
    return (levels[index] = Math.max(-1, ...reads.map(visit)) + 1);
  };
  classes.forEach((_, index) => visit(index));
  return levels;
}

function placeClasses(classes) {
  const levels = levelsOf(classes);
  const top = Math.max(...levels);
  const boxes = classes.map((nodes, index) => {
    const widths = nodes.map((node) => shortened(node.head).length * CHARACTER_WIDTH + 2 * PADDING);
    const width = widths.reduce((sum, one) => sum + one + CLASS.padding, CLASS.padding);
    return { nodes, widths, width, y: 14 + (top - levels[index]) * (CLASS.height + 2 * CLASS.padding + CLASS.down) };
  });
  const rows = Array.from({ length: top + 1 }, (_, level) => boxes.filter((_, index) => levels[index] === level));
  const spanOf = (row) => row.reduce((sum, box) => sum + box.width + CLASS.across, 0);
  const width = Math.max(...rows.map(spanOf));
  for (const row of rows) {
    const gap = (width - spanOf(row)) / row.length + CLASS.across;
    row.reduce((left, box) => (box.x = left) + box.width + gap, gap / 2);
  }
  return { boxes, width, height: rows[0][0].y + CLASS.height + 2 * CLASS.padding + CLASS.down / 2 };
}

function drawEGraph(classes) {
  const { boxes, width, height } = placeClasses(classes);
  const [frames, edges, nodes] = [[], [], []];
  for (const box of boxes) {
    frames.push(svg("rect", { class: "class", x: box.x, y: box.y, width: box.width, rx: 8,
      height: CLASS.height + 2 * CLASS.padding }));
    let x = box.x + CLASS.padding;
    box.nodes.forEach((node, i) => {
      const [size, y, kind] = [box.widths[i], box.y + CLASS.padding, node.chosen ? "chosen" : ""];
      node.inputs.forEach((input, k) => {
        if (input === null) return;
        const [from, to] = [x + (size * (k + 1)) / (node.inputs.length + 1), boxes[input]];
        const [start, end] = [y + CLASS.height, to.x + to.width / 2];
        edges.push(svg("path", { class: kind, d: `M${from},${start} C${from},${start + 28} ${end},${to.y - 28} ${end},${to.y}` }));
      });
      nodes.push(svg("g", { class: `e-node ${kind}` }, svg("title", {}, node.head),
        svg("rect", { x, y, width: size, height: CLASS.height, rx: 4 }),
        svg("text", { x: x + size / 2, y: y + LINE_HEIGHT }, shortened(node.head))));
      x += size + CLASS.padding;
    });
  }
  return svg("svg", { class: "e-graph", width, height }, ...frames, ...edges, ...nodes);
}

function drawSearches(run, actions) {
  const MAX_PICTURES = 8;
  const passes = [...run.passes.values()].filter((pass) => pass.growth.length);
  byId("search").hidden = !passes.length;
  for (const pass of passes) {
    const growers = growersOf(pass);
    const sum = (key) => pass.eGraphs.reduce((total, one) => total + one[key], 0);
    const result =
      pass.eGraphs.find((one) => one.result !== "saturated")?.result ?? pass.eGraphs[0]?.result ?? pass.result;
    const pictures = pass.eGraphs.filter((one) => one.classes?.length).slice(0, MAX_PICTURES);
    byId("search").append(
      html("h2", {}, `Saturation of ${pass.pass}`, html("span", { class: "faint" },
        ` ${counted(sum("e_nodes"), "e-node")}, ${numeral(sum("e_classes"))} classes, ${result}`)),
      html("div", { class: "figures" }, plotGrowth(pass, growers, actions), legendOf(growers, actions),
        ...pictures.map((one) => html("figure", {}, drawEGraph(one.classes),
          html("figcaption", { class: "faint" }, "A dashed frame is a class. The result is green.")))));
  }
}
