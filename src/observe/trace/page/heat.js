// The status table as a heat map: a row for each rule, a column for each round, then the totals.

const MAX_COLUMNS = 10;
const FEW_RULES = 40; // up to this many, those that never fired are shown from the start
const MISSES = {
  condition: ["cond.", "the pattern matched, but a condition failed"],
  refused: ["refused", "an engine check stopped it"],
  lost: ["lost", "an earlier rule took the node"],
};

// Of many rounds, several share a column.
function columnsOf(pass) {
  const width = Math.ceil(pass.rounds / MAX_COLUMNS) || 1;
  const count = Math.ceil(pass.rounds / width);
  const heads = Array.from({ length: count }, (_, i) => {
    const [first, last] = [i * width + 1, Math.min((i + 1) * width, pass.rounds)];
    return html("th", { title: first === last ? `round ${first}` : `rounds ${first} to ${last}` },
      first === last ? `${first}` : `${first}+`);
  });
  return { width, heads };
}

// For each rule, a sparse list of cells.
function cellsOf(run, pass, width) {
  const cells = new Map(pass.rows.map((row) => [row.rule_id, []]));
  for (const rewrite of run.rewrites) {
    if (rewrite.pass !== pass.pass) continue;
    const column = Math.floor((rewrite.round - 1) / width);
    (cells.get(rewrite.rule_id)[column] ??= { fired: 0, first: rewrite }).fired += rewrite.count;
  }
  return cells;
}

function heatCell(count, most, colour, attributes) {
  if (!count) return html("td", {});
  const strength = 0.15 + (0.7 * Math.log(1 + count)) / Math.log(1 + most);
  return html("td", { style: `background: rgba(var(${colour}), ${strength})`, ...attributes }, numeral(count));
}

function heatRow(row, cells, columns, most, actions) {
  const rounds = Array.from({ length: columns }, (_, i) =>
    heatCell(cells[i]?.fired, most, "--heat", { class: "fired", click: () => actions.showRule(row, cells[i].first) }));
  return html("tr", { "data-rule": row.rule_id, "data-pass": row.pass },
    html("td", {}, html("button", { click: () => actions.showRule(row) }, row.rule)),
    ...rounds,
    html("td", { class: "total" }, row.fired ? numeral(row.fired) : ""),
    ...Object.keys(MISSES).map((miss) => heatCell(row[miss], most, "--miss", {})));
}

function heatTable(run, pass, rows, most, actions) {
  const { width, heads } = columnsOf(pass);
  const cells = cellsOf(run, pass, width);
  const misses = Object.values(MISSES).map(([head, title]) => html("th", { title }, head));
  return html("table", {},
    html("tr", {}, html("th", {}), ...heads, html("th", {}, "fired"), ...misses),
    ...rows.map((row) => heatRow(row, cells.get(row.rule_id), heads.length, most, actions)));
}

function drawHeat(run, showsIdle, actions) {
  const largest = (row) => Math.max(row.fired, ...Object.keys(MISSES).map((miss) => row[miss]));
  const passes = [...run.passes.values()];
  const most = passes.flatMap((pass) => pass.rows).reduce((size, row) => Math.max(size, largest(row)), 1);
  byId("heat").replaceChildren(...passes.flatMap((pass) => {
    const rows = pass.rows.filter((row) => showsIdle || row.fired);
    const note = html("span", { class: "faint" }, ` ${pass.order}, ${counted(pass.rounds, "round")}, ${pass.result}`);
    return rows.length ? [html("h3", {}, pass.pass, note), heatTable(run, pass, rows, most, actions)] : [];
  }));
}

function markHeat(rewrite) {
  for (const row of byId("heat").querySelectorAll("tr[data-rule]"))
    row.classList.toggle("current", row.dataset.rule === `${rewrite?.rule_id}` && row.dataset.pass === rewrite.pass);
  byId("heat").querySelector(".current")?.scrollIntoView({ block: "nearest" });
}
