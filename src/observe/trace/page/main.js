// What is filtered and chosen, and the keys that change it.

const run = readRun(byId("records").textContent);
byId("records").remove();

let shown = run.rewrites;
let chosen = 0;

function choose(index) {
  chosen = Math.max(0, Math.min(index, shown.length - 1));
  const rewrite = shown[chosen];
  scrollToRow(chosen);
  drawRows(shown, chosen, actions);
  markStrip(rewrite, run.rewrites.length);
  markHeat(rewrite);
  if (rewrite) drawRewrite(run, rewrite, actions);
  else drawNoRewrite(run, byId("rule").value.trim());
}

// The first that is shown from this step on, else the last.
function chooseStep(step) {
  const index = shown.findIndex((rewrite) => rewrite.step >= step);
  choose(index < 0 ? shown.length - 1 : index);
}

function chooseSameRule(direction) {
  let index = chosen + direction;
  while (shown[index] && shown[index].rule_id !== shown[chosen].rule_id) index += direction;
  if (shown[index]) choose(index);
}

function applyFilters(step = shown[chosen]?.step ?? 1) {
  shown = filterRewrites(run, byId("rule").value.trim(), byId("node").value.trim());
  byId("shown").textContent = `${numeral(shown.length)} of ${numeral(run.rewrites.length)}`;
  drawStrip(shown, run.rewrites.length);
  drawRows(shown, chosen, actions);
  chooseStep(step);
}

function setFilters(rule, node, step) {
  byId("rule").value = rule;
  byId("node").value = node;
  applyFilters(step);
}

const actions = {
  choose,
  showRule: (row, first) => setFilters(row.rule, "", first?.step ?? 1),
  showNode: (name) => setFilters("", name),
};

// These also work while a filter is being typed.
const LIST_KEYS = {
  ArrowDown: () => choose(chosen + 1),
  ArrowUp: () => choose(chosen - 1),
  PageDown: () => choose(chosen + rowsInView() - 1),
  PageUp: () => choose(chosen - rowsInView() + 1),
  Escape: () => {
    setFilters("", "");
    byId("steps").focus();
  },
};
const PAGE_KEYS = {
  ...LIST_KEYS,
  j: LIST_KEYS.ArrowDown,
  k: LIST_KEYS.ArrowUp,
  ArrowRight: () => chooseSameRule(1),
  ArrowLeft: () => chooseSameRule(-1),
  Home: () => choose(0),
  End: () => choose(shown.length - 1),
  r: () => byId("rule").focus(),
  "/": () => byId("node").focus(),
};

function onKey(event) {
  const keys = event.target.type === "search" ? { ...LIST_KEYS, Enter: () => byId("steps").focus() } : PAGE_KEYS;
  if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  keys[event.key]();
}

function onStripClick(event) {
  const { left, width } = byId("strip").getBoundingClientRect();
  chooseStep(Math.ceil(((event.clientX - left) / width) * run.rewrites.length));
}

function drawHeader() {
  const { start, end } = run;
  const cut = end.steps > run.rewrites.length ? `, of which the first ${numeral(run.rewrites.length)} are shown` : "";
  document.title = `${start.input}: regraft trace`;
  byId("input").textContent = start.input;
  byId("summary").append(
    `${counted(start.nodes, "node")} to ${numeral(end.nodes)} in ${counted(end.steps, "step")}${cut} `,
    end.result === "done" ? "" : html("span", { class: "bad" }, end.result));
}

const stepInAddress = () => Number(location.hash.slice(1)) || 1;

drawHeader();
drawSearches(run, actions);
byId("idle").checked = run.rules.size <= FEW_RULES || !run.rewrites.length;
drawHeat(run, byId("idle").checked, actions);
for (const name of new Set(run.rewrites.map((rewrite) => rewrite.rule)))
  byId("rules").append(html("option", { value: name }));
applyFilters(stepInAddress());

document.addEventListener("keydown", onKey);
window.addEventListener("hashchange", () => setFilters("", "", stepInAddress()));
window.addEventListener("resize", () => drawRows(shown, chosen, actions));
byId("steps").addEventListener("scroll", () => drawRows(shown, chosen, actions));
byId("strip").addEventListener("click", onStripClick);
byId("rule").addEventListener("input", () => applyFilters());
byId("node").addEventListener("input", () => applyFilters());
byId("idle").addEventListener("change", () => {
  drawHeat(run, byId("idle").checked, actions);
  markHeat(shown[chosen]);
});
