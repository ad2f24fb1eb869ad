// The grid of cases by runs, with its search and filters. Only one page of rows is ever in the document.

const PAGE_ROWS = 50;
const ORDER = ["broke", "fail", "flaky", "undecided", "ungraded", "fixed", "pass", "excluded"];
const grid = { places: [], page: 0, order: "attention", search: "", found: null };
const anySample = (test) => (cell) => cell?.samples.some(test);

function showChoices() {
  const status = (name) => [name, word(name), anySample((sample) => sample.status === name)];
  const change = (name) => [name, word(name), (cell) => cell?.change === name || cell?.state === name];
  const unsteady = (cell, place) => {
    const statuses = peers().flatMap((run) => run.cells[place]?.samples.map((sample) => sample.status) ?? []);
    return statuses.includes("pass") && statuses.includes("fail");
  };
  return [
    ["", say("Any result", "全部结果"), () => true],
    ...["fail", "pass", "ungraded", "undecided", "excluded"].map(status),
    ...["broke", "fixed", "flaky"].map(change),
    ["apart", say("Not comparable", "不可比"), (cell) => cell?.not_comparable],
    ["review", say("Needs review", "需要复核"), anySample((sample) => sample.needs_review)],
    ["marked", say("Marked by a colleague", "同事已标注"), anySample((sample) => sample.marked)],
    ["unsteady", say("Differs between runs", "各次运行不一致"), unsteady],
  ];
}

// For each case, whether every word of the search is in its id, its domain or any of its texts.
function searchHits() {
  if (grid.found && grid.search === state.search) return grid.found;
  const patterns = (state.search.match(/\S+/g) ?? []).map(
    (term) => new RegExp(term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i"),
  );
  const holds = (pattern, place) =>
    !figures.redacted && block("mentions")[place].some((index) => pattern.test(text(index)));
  grid.search = state.search;
  grid.found = figures.cases.map(({ id, domain }, place) =>
    patterns.every((pattern) => pattern.test(id) || pattern.test(domain) || holds(pattern, place)),
  );
  return grid.found;
}

function matchingPlaces(inMode) {
  const hits = searchHits();
  const shows = showChoices().find(([name]) => name === state.show)[2];
  const inCategory = anySample((sample) => failsIn(sample, state.category));
  const places = inMode.filter((place) => {
    const cell = state.run.cells[place];
    const inDomain = state.domain === null || figures.cases[place].domain === state.domain;
    return hits[place] && inDomain && shows(cell, place) && (!state.category || inCategory(cell));
  });
  const urgency = (cell) => (cell ? ORDER.indexOf(cell.change ?? cell.state) : ORDER.length);
  if (grid.order === "bank") return places;
  return places.sort((a, b) => urgency(state.run.cells[a]) - urgency(state.run.cells[b]));
}

function cellButton(run, place, onclick, attributes) {
  const cell = run.cells[place];
  const flipped = cell.change && cell.change !== "flaky";
  const marked = cell.samples.some((sample) => sample.marked);
  const label = joined(
    figures.cases[place].id,
    runLabel(run),
    word(cell.state),
    flipped && word(cell.change),
    marked && say("Marked", "已标注"),
  );
  const look = `.cell.${cell.state}${flipped ? `.${cell.change}` : ""}${marked ? ".marked" : ""}`;
  return button(
    look,
    `cell-${place}-${run.number}`,
    onclick,
    { title: label, "aria-label": label, ...attributes },
    GLYPHS[cell.state],
  );
}

function gridRow(place, runs) {
  const { id, domain, synthetic } = figures.cases[place];
  const home = state.run.cells[place] ? state.run : runs.find((run) => run.cells[place]);
  const name = button(
    ".case",
    `case-${place}`,
    () => openTrace(home, place),
    { tabindex: -1 },
    el("span", el("strong", id), " ", el("small", joined(domain, synthetic && say("synthetic", "合成用例")))),
    !figures.redacted && el("span.asked", askedIn(home, place).slice(0, 200)),
  );
  const cell = (run) =>
    run.cells[place] && cellButton(run, place, () => openTrace(run, place), { tabindex: -1 });
  return el(
    "tr",
    el("th", { scope: "row" }, name),
    runs.map((run) => el(run === state.run ? "td.chosen" : "td", cell(run))),
  );
}

// The grid is one stop for Tab. Arrows move inside it, passing over runs that lacked the case.
function moveInGrid(event) {
  const move = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  const from = event.target.closest("td, th");
  if (!move || !from) return;
  event.preventDefault();
  const { rows } = event.currentTarget;
  let [row, across] = [from.parentElement.sectionRowIndex, from.cellIndex];
  for (let cell; (cell = rows[(row += move[0])]?.cells[(across += move[1])]);) {
    if (cell.firstChild) return cell.firstChild.focus();
  }
}

function takeTabStop({ currentTarget, target }) {
  currentTarget.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
  target.tabIndex = 0;
}

function gridTable(places, runs) {
  const body = el(
    "tbody",
    { onkeydown: moveInGrid, onfocusin: takeTabStop },
    places.map((place) => gridRow(place, runs)),
  );
  body.querySelector("button").tabIndex = 0;
  const top = (run) =>
    column(run === state.run ? ".chosen" : "", { title: runLabel(run) }, starred(run), swatch(run.model));
  const head = el("thead", el("tr", column("", say("Case", "用例")), runs.map(top)));
  return scrolling(say("Cases by runs", "用例与运行"), el("table.grid", head, body));
}

function drawGrid(page = 0) {
  const runs = peers().reverse();
  const inMode = [...figures.cases.keys()].filter((place) => runs.some((run) => run.cells[place]));
  const places = matchingPlaces(inMode);
  Object.assign(grid, { places, page });
  const pages = state.printing ? 1 : Math.ceil(places.length / PAGE_ROWS);
  const shown = pages > 1 ? places.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS) : places;
  const turn = (by, label) => button("", `page${by}`, () => drawGrid((page + by + pages) % pages), label);
  byId("matches").textContent = say(
    `${count(places.length)} of ${counted(inMode.length, "case")}`,
    `${count(inMode.length)} 个用例中的 ${count(places.length)} 个`,
  );
  byId("clear").hidden = Object.entries(NO_FILTERS).every(([name, blank]) => state[name] === blank);
  fill(
    byId("grid"),
    shown.length ? gridTable(shown, runs) : empty(say("No case matches.", "没有符合条件的用例。")),
    pages > 1 &&
      el(
        "div.row.pager",
        turn(-1, say("Previous", "上一页")),
        `${page + 1} / ${pages}`,
        turn(1, say("Next", "下一页")),
      ),
  );
}

function gridFilters() {
  const setting = (target, name) => (value) => {
    target[name] = value;
    drawGrid();
  };
  const hint = figures.redacted
    ? say("Search ids and domains", "搜索编号和领域")
    : say("Search questions, answers, rules…", "搜索问题、回答、规则…");
  const oninput = (event) => setting(state, "search")(event.target.value);
  const domains = [...new Set(figures.cases.map((each) => each.domain))]
    .sort()
    .map((domain) => [domain, domainName(domain)]);
  const categories = [
    ["", say("Any category", "全部类别")],
    ...CATEGORIES.map((name) => [name, word(name)]),
    ["none", say("No category", "未分类")],
  ];
  const orders = [
    ["attention", say("Regressions first", "回退优先")],
    ["bank", say("The bank's order", "题库顺序")],
  ];
  return el(
    "div.row.tools",
    el("input", {
      type: "search",
      id: "search",
      "data-key": "search",
      placeholder: hint,
      "aria-label": hint,
      value: state.search,
      oninput,
    }),
    menu(say("Result", "结果"), "show", showChoices(), state.show, setting(state, "show")),
    menu(say("Category", "类别"), "category", categories, state.category, setting(state, "category")),
    menu(
      say("Domain", "领域"),
      "domain",
      [[null, say("Any domain", "全部领域")], ...domains],
      state.domain,
      setting(state, "domain"),
    ),
    menu(say("Order", "排序"), "order", orders, grid.order, setting(grid, "order")),
    button("", "clear", () => showCases({}), { id: "clear" }, say("Clear", "清除")),
  );
}

function gridLegend() {
  const entry = (look, glyph, label) =>
    el("li", el(`span.cell.${look}`, { "aria-hidden": true }, glyph), label);
  return el(
    "ul.legend",
    Object.entries(GLYPHS).map(([status, glyph]) => entry(status, glyph, word(status))),
    entry("broke", GLYPHS.fail, word("broke")),
    entry("fixed", GLYPHS.pass, word("fixed")),
    entry("marked", "", say("Marked by a colleague", "同事已标注")),
  );
}

function drawCases(page = 0) {
  const number = state.run.number;
  fill(
    byId("cases"),
    heading(
      say("Cases by runs", "用例与运行"),
      el("span", { id: "matches", role: "status" }),
      say(
        `. The newest run is on the left. Filters look at run ${number}.`,
        `。最新的运行在左侧，筛选针对 Run ${number}。`,
      ),
    ),
    gridFilters(),
    gridLegend(),
    el("div", { id: "grid" }),
    legend(peers().filter((run) => !run.selection)),
    screeningNote(peers()),
  );
  drawGrid(page);
}

function showCases(filters) {
  Object.assign(state, NO_FILTERS, filters);
  drawCases();
  goTo("cases");
}
