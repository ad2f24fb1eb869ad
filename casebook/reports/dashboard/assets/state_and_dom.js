// The data, the state, and the only two functions that make elements. Text is never parsed as markup.

const byId = (id) => document.getElementById(id);
const parsed = new Map();

function block(name) {
  if (!parsed.has(name)) parsed.set(name, JSON.parse(byId(`data-${name}`).textContent));
  return parsed.get(name);
}

const figures = block("figures");
const CATEGORIES = Object.keys(figures.category_help);
const MODELS = [...new Set(figures.runs.map((run) => run.model))];
const GLYPHS = { pass: "✓", fail: "✕", flaky: "≈", undecided: "?", ungraded: "–", excluded: "⊘" };
const NO_FILTERS = { search: "", show: "", category: "", domain: null };

const runNumbered = (number) => figures.runs.find((run) => run.number === number);
const state = {
  run: runNumbered(figures.opening_run),
  chinese: figures.language === "zh",
  printing: false,
  ...NO_FILTERS,
};

function text(index = 0) {
  const size = figures.texts_per_block;
  return block(`texts-${Math.floor(index / size)}`)[index % size];
}

const traceOf = (run, place) => block(`traces-${run.number}`)[place];
const questionOf = (run, place) => block("questions")[traceOf(run, place).question];
const askedIn = (run, place) => text(questionOf(run, place).turns.at(-1)[1]);

// Modes measure different things, so every view of several runs keeps to the chosen run's mode.
function peers() {
  return figures.runs
    .filter((run) => run.mode === state.run.mode)
    .sort((a, b) => a.place_in_time[0] - b.place_in_time[0] || a.number - b.number);
}

const failsIn = (sample, category) => sample.status === "fail" && (sample.category ?? "none") === category;

const say = (english, chinese) => (state.chinese ? chinese : english);
const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);
const word = (key) => say(capital(key), figures.chinese_words[key] ?? key);
const count = (number) => number.toLocaleString("en-US");
const counted = (number, noun, chinese) =>
  say(`${count(number)} ${noun}${number === 1 ? "" : "s"}`, `${count(number)} ${chinese}`);
const when = (time) => `${time.slice(0, 16).replace("T", " ")} UTC`;
const domainName = (domain) => domain || say("No domain", "未分领域");
const starred = (run) => `${run.number}${run.screening_only ? "*" : ""}`;
const colourOf = (model) => `series-${MODELS.indexOf(model) % 8}`;
const joined = (...parts) => parts.filter(Boolean).join(" · ");

function runLabel(run) {
  return joined(
    `Run ${starred(run)}`,
    run.short_name,
    run.prompt_version,
    run.regrade_of && say(`regrade of ${run.regrade_of}`, `重评 ${run.regrade_of}`),
    run.selection && say("some cases", "部分用例"),
    run.damaged && say("journal changed", "记录被改动"),
  );
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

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
const empty = (words) => el("p.empty", words);
const badge = (status) =>
  el(`span.badge.${status}`, el("span", { "aria-hidden": true }, GLYPHS[status]), word(status));
const changeBadge = (change) => el(`span.badge.${change}`, word(change));
const swatch = (model) => el(`span.swatch.${colourOf(model)}`);
const scrolling = (label, table) => el("div.scroll", { role: "group", "aria-label": label }, table);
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
    note(say("* Graded by the local judge, which is for screening only.", "* 由本地评委评分，仅供初筛。"))
  );
}
