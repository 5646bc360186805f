// The list of rewrites. Only the rows in view exist, so its length costs nothing.

const ROW_HEIGHT = 22;
const STRIP_BINS = 64;

function rowsInView() {
  return Math.ceil(byId("steps").clientHeight / ROW_HEIGHT);
}

function drawRows(shown, chosen, actions) {
  byId("rows").style.height = `${shown.length * ROW_HEIGHT}px`;
  const first = Math.floor(byId("steps").scrollTop / ROW_HEIGHT);
  const rows = shown.slice(first, first + rowsInView() + 1).map((rewrite, i) =>
    html("div", {
      class: "row",
      role: "option",
      "aria-selected": first + i === chosen,
      style: `top: ${(first + i) * ROW_HEIGHT}px`,
      click: () => actions.choose(first + i),
    },
    html("span", { class: "step faint" }, `${rewrite.step}`),
    html("span", {}, rewrite.rule),
    html("span", { class: "value faint" }, rewrite.node_name ?? rewrite.value ?? "")));
  byId("rows").replaceChildren(...rows);
}

function scrollToRow(index) {
  const list = byId("steps");
  const top = index * ROW_HEIGHT;
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight));
}

// Where in the whole run the shown rewrites lie.
function drawStrip(shown, steps) {
  const bins = new Array(Math.min(STRIP_BINS, steps)).fill(0);
  for (const rewrite of shown) bins[Math.floor(((rewrite.step - 1) * bins.length) / steps)]++;
  const shade = (count) => (count ? 0.2 + 0.4 * Math.min((count * bins.length) / steps, 1) : 0);
  byId("strip").replaceChildren(
    ...bins.map((count) => html("div", { style: `background: rgba(var(--heat), ${shade(count)})` })),
    html("div", { class: "mark" }));
}

function markStrip(rewrite, steps) {
  const mark = byId("strip").lastChild;
  mark.hidden = !rewrite;
  if (rewrite) mark.style.left = `${(100 * (rewrite.step - 0.5)) / steps}%`;
}
