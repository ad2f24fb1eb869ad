// The grid of cases by runs, with its search and filters. Only one page of rows is ever in the document.

const PAGE_ROWS = 50;
const MOST_COLUMNS = 24;
const ORDER = ["broke", "fail", "flaky", "undecided", "ungraded", "fixed", "pass", "excluded"];
const grid = { places: [], search: "", found: null };
const anySample = (test) => (cell) => cell?.samples.some(test);

const changeIn = (run, place) => comparisonOf(run)?.changes.get(place);

function nearest(runs, run) {
  const start = Math.max(0, Math.min(runs.indexOf(run) - MOST_COLUMNS / 2, runs.length - MOST_COLUMNS));
  return runs.slice(start, start + MOST_COLUMNS);
}

function showChoices() {
  const status = (name) => [name, word(name), anySample((sample) => sample.status === name)];
  const change = (name) => [
    name,
    word(name),
    (cell, place) => changeIn(state.run, place) === name || cell?.state === name,
  ];
  const unsteady = (cell, place) => {
    const statuses = peers().flatMap((run) => run.cells[place]?.samples.map((sample) => sample.status) ?? []);
    return statuses.includes("pass") && statuses.includes("fail");
  };
  return [
    ["", _("Any result"), () => true],
    ...["fail", "pass", "ungraded", "undecided", "excluded"].map(status),
    ...["broke", "fixed", "flaky"].map(change),
    ["apart", _("Not comparable"), (cell, place) => comparisonOf(state.run)?.apart.has(place)],
    ["review", _("Needs review"), anySample((sample) => sample.needs_review)],
    ["marked", _("Marked by a colleague"), anySample((sample) => sample.marked)],
    ["unsteady", _("Differs between runs"), unsteady],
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
  const urgency = (place) => {
    const cell = state.run.cells[place];
    return cell ? ORDER.indexOf(changeIn(state.run, place) ?? cell.state) : ORDER.length;
  };
  if (state.order === "bank") return places;
  return places.sort((a, b) => urgency(a) - urgency(b));
}

function cellButton(run, place, onclick, attributes) {
  const cell = run.cells[place];
  const change = changeIn(run, place);
  const flipped = change && change !== "flaky";
  const marked = cell.samples.some((sample) => sample.marked);
  const label = joined(
    figures.cases[place].id,
    runLabel(run),
    word(cell.state),
    flipped && word(change),
    marked && _("Marked"),
  );
  const look = `.cell.${cell.state}${flipped ? `.${change}` : ""}${marked ? ".marked" : ""}`;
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
  const home = state.run.cells[place] ? state.run : runsWith(place)[0];
  const name = button(
    ".case",
    `case-${place}`,
    () => openTrace(home, place),
    { tabindex: -1 },
    el("span", el("strong", id), " ", el("small", joined(domain, synthetic && _("synthetic")))),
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
  const head = el("thead", el("tr", column("", _("Case")), runs.map(top)));
  return scrolling(_("Cases by runs"), el("table.grid", head, body));
}

function drawGrid() {
  const runs = peers().reverse();
  const inMode = [...figures.cases.keys()].filter((place) => runs.some((run) => run.cells[place]));
  const places = matchingPlaces(inMode);
  grid.places = places;
  const pages = state.printing ? 1 : Math.ceil(places.length / PAGE_ROWS);
  const page = Math.min(state.page, pages - 1);
  const shown = pages > 1 ? places.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS) : places;
  const turn = (by, label) =>
    button("", `page${by}`, () => changeView({ page: (page + by + pages) % pages }, drawGrid), label);
  byId("matches").textContent = ngettext("{shown} of {n} case.", "{shown} of {n} cases.", inMode.length, {
    shown: count(places.length),
  });
  byId("clear").hidden = Object.entries(NO_FILTERS).every(([name, blank]) => state[name] === blank);
  fill(
    byId("grid"),
    shown.length
      ? gridTable(shown, nearest(runs, state.run))
      : empty(_("No case matches. Clear the filters to see them all.")),
    pages > 1 && el("div.row.pager", turn(-1, _("Previous")), `${page + 1} / ${pages}`, turn(1, _("Next"))),
  );
}

function gridFilters() {
  const setting = (name) => (value) => changeView({ [name]: value, page: 0 }, drawGrid);
  const hint = figures.redacted ? _("Search ids and domains") : _("Search questions, answers, rules…");
  const oninput = (event) => setting("search")(event.target.value);
  const domains = [...new Set(figures.cases.map((each) => each.domain))]
    .sort()
    .map((domain) => [domain, domainName(domain)]);
  const categories = [
    ["", _("Any category")],
    ...CATEGORIES.map((name) => [name, word(name)]),
    ["none", _("No category")],
  ];
  const orders = [
    ["attention", _("Regressions first")],
    ["bank", _("The bank's order")],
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
    menu(_("Result"), "show", showChoices(), state.show, setting("show")),
    menu(_("Category"), "category", categories, state.category, setting("category")),
    menu(_("Domain"), "domain", [[null, _("Any domain")], ...domains], state.domain, setting("domain")),
    menu(_("Order"), "order", orders, state.order, setting("order")),
    button("", "clear", () => showCases({}), { id: "clear" }, _("Clear")),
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
    entry("marked", "", _("Marked by a colleague")),
  );
}

function drawCases() {
  fill(
    byId("cases"),
    heading(
      _("Cases by runs"),
      el("span", { id: "matches", role: "status" }),
      sentenceGap(),
      sentences(
        _("The newest run is on the left. Filters look at run {run}.", { run: state.run.number }),
        peers().length > MOST_COLUMNS &&
          _("Only the {number} runs nearest to the chosen one are shown.", { number: MOST_COLUMNS }),
        !figures.redacted && _("Open a cell to read the answer, or to dispute its verdict."),
      ),
    ),
    gridFilters(),
    gridLegend(),
    el("div", { id: "grid" }),
    legend(peers().filter((run) => !run.selection)),
    screeningNote(peers()),
  );
  drawGrid();
}

function showCases(filters) {
  changeView({ ...NO_FILTERS, page: 0, ...filters }, drawCases);
  goTo("cases");
}
