// The run, from its records. Text from it only ever enters the page as text nodes and attribute values.

function readRun(text) {
  const run = { rules: new Map(), passes: new Map(), rewrites: [] };
  const readers = {
    start: (record) => (run.start = record),
    rule: (record) => run.rules.set(record.rule_id, record),
    pass: (record) =>
      run.passes.has(record.pass) || run.passes.set(record.pass, { ...record, rows: [], growth: [], eGraphs: [] }),
    growth: (record) => run.passes.get(record.pass).growth.push(record),
    e_graph: (record) => run.passes.get(record.pass).eGraphs.push(record),
    rewrite: (record) => run.rewrites.push(record),
    pass_end: (record) => Object.assign(run.passes.get(record.pass), record),
    status: (record) => run.passes.get(record.pass).rows.push(record),
    end: (record) => (run.end = record),
  };
  for (const line of text.split("\n").filter(Boolean)) {
    const record = JSON.parse(line);
    readers[record.event]?.(record);
  }
  return run;
}

// The names of the values in some terms, and of the operators on them.
function namesIn(terms, names) {
  for (const term of terms) {
    names.push(term.op ?? term.leaf, term.value);
    namesIn(term.inputs ?? [], names);
  }
  return names;
}

// A whole name finds only itself, so that `a1` is not lost among `a10` to `a19`.
function matching(rewrites, wanted, namesOf) {
  if (!wanted) return rewrites;
  const exact = rewrites.filter((rewrite) => namesOf(rewrite).includes(wanted));
  return exact.length ? exact : rewrites.filter((rewrite) => namesOf(rewrite).some((name) => name?.includes(wanted)));
}

function filterRewrites(run, rule, node) {
  const nodesOf = (rewrite) => (rewrite.names ??= namesIn([...rewrite.before, ...rewrite.after], [rewrite.node_name]));
  const isRule = [...run.rules.values()].some((known) => known.rule === rule);
  return matching(run.rewrites, node, nodesOf).filter((one) => (isRule ? one.rule === rule : one.rule.includes(rule)));
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);
const numeral = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${numeral(number)} ${noun}${number === 1 ? "" : "s"}`;
