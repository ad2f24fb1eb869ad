// The bar on top, the keys, the address, and drawing it all.

const root = document.documentElement;

function goTo(id) {
  const section = byId(id);
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}

function switchTheme() {
  const dark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
}

function switchLanguage() {
  state.chinese = !state.chinese;
  draw(grid.page);
}

function drawTop() {
  const places = {
    summary: say("Overview", "总览"),
    flips: say("Flips", "翻转"),
    leaderboard: say("Leaderboard", "排行榜"),
    domains: say("Domains", "领域"),
    cases: say("Cases", "用例"),
  };
  const modes = [...new Set(figures.runs.map((run) => run.mode))];
  const modeOptions = modes.map((mode) => [mode, say(`${word(mode)} mode`, `${word(mode)}模式`)]);
  const chooseMode = (mode) => chooseRun(figures.runs.findLast((run) => run.mode === mode));
  const theme = say("Light or dark", "浅色或深色");
  fill(
    byId("top"),
    el("strong.brand", el("span", { "aria-hidden": true }, GLYPHS.pass), "casebook"),
    el(
      "nav",
      Object.entries(places).map(([id, name]) => button("", `to-${id}`, () => goTo(id), name)),
    ),
    el(
      "div.choosers",
      modes.length > 1 && menu(say("Mode", "模式"), "mode", modeOptions, state.run.mode, chooseMode),
      menu(
        say("Run", "运行"),
        "run",
        peers()
          .reverse()
          .map((run) => [run, runLabel(run)]),
        state.run,
        chooseRun,
      ),
    ),
    button("", "language", switchLanguage, { lang: say("zh-Hans", "en") }, say("中文", "English")),
    button(".icon", "theme", switchTheme, { title: theme, "aria-label": theme }, "◐"),
  );
}

function drawFoot() {
  const keys = [
    [["/"], say("search", "搜索")],
    [["[", "]"], say("earlier or later run", "上一次或下一次运行")],
    [["←", "↑", "↓", "→"], say("move in the grid", "在表格中移动")],
    [["J", "K"], say("next or previous trace", "下一个或上一个用例")],
  ];
  fill(
    byId("foot"),
    el(
      "p",
      joined(
        `casebook ${figures.version}`,
        counted(figures.runs.length, "run", "次运行"),
        say("written ", "生成于 ") + when(figures.made_at),
      ),
    ),
    el(
      "ul.legend.keys",
      keys.map(([caps, does]) =>
        el(
          "li",
          caps.map((cap) => el("kbd", cap)),
          does,
        ),
      ),
    ),
  );
}

function draw(page = 0) {
  root.lang = say("en", "zh-Hans");
  for (const each of [
    drawTop,
    drawSummary,
    drawTrend,
    drawBloom,
    drawFlips,
    drawLeaderboard,
    drawDomains,
    drawCost,
    drawFoot,
  ])
    each();
  drawCases(page);
  if (byId("trace").open) drawTrace();
}

function chooseRun(run) {
  state.run = run;
  Object.assign(flipView, { change: "", shown: FIRST_FLIPS });
  draw();
  rememberPlace();
}

function stepRun(by) {
  const runs = peers();
  chooseRun(runs[runs.indexOf(state.run) + by] ?? state.run);
}

// The address names the run and the case in view, so that a link can lead a colleague to one.
function rememberPlace() {
  const place = byId("trace").open
    ? { run: opened.run.number, case: figures.cases[opened.place].id }
    : { run: state.run.number };
  history.replaceState(null, "", `#${new URLSearchParams(place)}`);
}

function followAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const place = figures.cases.findIndex((each) => each.id === wanted.get("case"));
  state.run = runNumbered(Number(wanted.get("run"))) ?? state.run;
  if (state.run.cells[place]) openTrace(state.run, place);
  else byId("trace").close();
  draw();
}

function pressKey(event) {
  // AltGr, which some keyboards need for a bracket, counts as both Ctrl and Alt.
  if (event.metaKey || event.ctrlKey !== event.altKey || event.target.matches("input, select")) return;
  const actions = byId("trace").open
    ? {
        j: () => stepCase(1),
        k: () => stepCase(-1),
        ArrowLeft: () => stepTraceRun(-1),
        ArrowRight: () => stepTraceRun(1),
      }
    : { "/": () => byId("search").focus(), "[": () => stepRun(-1), "]": () => stepRun(1) };
  if (!Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key]();
}

// Paper has no next page to click, so it gets every flip and every row that the filters let through.
function setPrinting(printing) {
  state.printing = printing;
  draw(grid.page);
}

addEventListener("keydown", pressKey);
addEventListener("hashchange", followAddress);
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
addEventListener("resize", () => [drawTrend, drawCost].forEach((each) => each()));
byId("trace").addEventListener("close", rememberPlace);
byId("trace").addEventListener(
  "mousedown",
  ({ target, currentTarget }) => target === currentTarget && target.close(),
);
followAddress();
