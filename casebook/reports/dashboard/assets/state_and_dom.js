// The state, and the only two functions that make elements. Text is never parsed as markup.

const MODELS = [...new Set(figures.runs.map((run) => run.model))];
const GLYPHS = { pass: "✓", fail: "✕", flaky: "≈", undecided: "?", ungraded: "–", excluded: "⊘" };
const NO_FILTERS = { search: "", show: "", category: "", domain: null };
const ALL_FLIPS = { flips: "", shown: 3 };
const DEFAULT_VIEW = {
  lang: figures.language,
  theme: "",
  order: "attention",
  page: 0,
  ...NO_FILTERS,
  ...ALL_FLIPS,
};
// `casebook app` marks its frame. In any other frame, nobody would take the page's marks.
const inApp = Boolean(window.frameElement?.hasAttribute("data-casebook-app"));
const state = {
  run: runNumbered(figures.opening_run),
  against: null,
  missing: [],
  printing: false,
  ...DEFAULT_VIEW,
};

// Modes measure different things, so every view of several runs keeps to the chosen run's mode.
function peers() {
  return figures.runs
    .filter((run) => run.mode === state.run.mode)
    .sort((a, b) => a.place_in_time[0] - b.place_in_time[0] || a.number - b.number);
}

const rivals = () => peers().filter((run) => run !== state.run);
const failsIn = (sample, category) => sample.status === "fail" && (sample.category ?? "none") === category;

const colourOf = (model) => `series-${MODELS.indexOf(model) % 8}`;

function dress(node, classes, children) {
  if (classes.length) node.setAttribute("class", classes.join(" "));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  for (const child of present(children)) node.append(child);
  return node;
}

// el("p.note", { title }, "words", child, [more]). A name never holds users' text.
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  return dress(document.createElement(tag), classes, children);
}

function shape(name, ...children) {
  const [tag, ...classes] = name.split(".");
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, children);
}

// Redrawing keeps the keyboard's place: the element with the same data-key gets the focus back.
function fill(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren();
  dress(parent, [], [present(children)]);
  if (key) parent.querySelector(`[data-key="${key}"]`)?.focus({ preventScroll: true });
}

const button = (name, key, onclick, ...children) =>
  dress(el(`button${name}`, { type: "button", "data-key": key, onclick }), [], children);
const heading = (title, ...lead) =>
  el("div.heading", el("h2", title), present(lead).length > 0 && el("p", lead));
const note = (...words) => el("p.note", words);
const withCommands = (words) =>
  words.split(/`(casebook [^`]+)`/).map((piece, index) => (index % 2 ? el("code", piece) : piece));
const caution = (words) => el("p.caution", withCommands(words));
const empty = (words) => el("p.empty", words);
const badge = (status) =>
  el(`span.badge.${status}`, el("span", { "aria-hidden": true }, GLYPHS[status]), word(status));
const changeBadge = (change) => el(`span.badge.${change}`, word(change));
const swatch = (model) => el(`span.swatch.${colourOf(model)}`);
const scrolling = (label, table) =>
  el("div.scroll", { role: "group", "aria-label": label, tabindex: 0 }, table);
const column = (name, ...children) => dress(el(`th${name}`, { scope: "col" }), [], children);

function menu(label, key, options, chosen, onchange) {
  const node = el(
    "select",
    { "aria-label": label, "data-key": key, onchange: () => onchange(options[node.selectedIndex][0]) },
    options.map(([, name]) => el("option", name)),
  );
  node.selectedIndex = options.findIndex(([value]) => value === chosen);
  return node;
}

function screeningNote(runs) {
  return (
    runs.some((run) => run.screening_only) &&
    note(_("* Graded by the local judge, which is for screening only."))
  );
}
