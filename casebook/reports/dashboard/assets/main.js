// The bar on top, the keys, and drawing it all.

const root = document.documentElement;

function goTo(id) {
  const section = byId(id);
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}

function switchTheme() {
  const dark = state.theme ? state.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  changeView({ theme: dark ? "light" : "dark" });
}

const switchLanguage = () => changeView({ lang: state.lang === "zh" ? "en" : "zh" });

function drawTop() {
  const places = {
    conclusion: _("Overview"),
    flips: _("Compare"),
    leaderboard: _("Leaderboard"),
    domains: _("Domains"),
    cases: _("Cases"),
  };
  const modes = [...new Set(figures.runs.map((run) => run.mode))];
  const modeOptions = modes.map((mode) => [mode, modeName(mode)]);
  const chooseMode = (mode) => chooseRun(figures.runs.findLast((run) => run.mode === mode));
  const [otherTag, otherName] = state.lang === "zh" ? ["en", "English"] : ["zh-Hans", "中文"];
  const theme = _("Light or dark");
  fill(
    byId("top"),
    !inApp && el("strong.brand", el("span", { "aria-hidden": true }, GLYPHS.pass), "casebook"),
    el(
      "nav",
      Object.entries(places).map(([id, name]) => button("", `to-${id}`, () => goTo(id), name)),
    ),
    el(
      "div.choosers",
      modes.length > 1 && menu(_("Mode"), "mode", modeOptions, state.run.mode, chooseMode),
      menu(
        _("Run"),
        "run",
        peers()
          .reverse()
          .map((run) => [run, runLabel(run)]),
        state.run,
        (run) => chooseRun(run),
      ),
    ),
    !inApp && [
      button("", "language", switchLanguage, { lang: otherTag }, otherName),
      button(".icon", "theme", switchTheme, { title: theme, "aria-label": theme }, "◐"),
    ],
  );
}

function drawFoot() {
  const keys = [
    [["/"], _("search")],
    [["[", "]"], _("earlier or later run")],
    [["←", "↑", "↓", "→"], _("move in the grid")],
    [["J", "K"], _("next or previous trace")],
  ];
  fill(
    byId("foot"),
    el(
      "p",
      joined(
        `casebook ${figures.version}`,
        ngettext("{n} run", "{n} runs", figures.runs.length),
        _("written {time}", { time: when(figures.made_at) }),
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

function draw() {
  root.lang = state.lang === "zh" ? "zh-Hans" : "en";
  root.dataset.theme = state.theme;
  for (const each of [
    drawTop,
    drawMissing,
    drawConclusion,
    drawSummary,
    drawTrend,
    drawBloom,
    drawFlips,
    drawLeaderboard,
    drawDomains,
    drawCost,
    drawCases,
    drawFoot,
    drawMarksBar,
  ])
    each();
  if (byId("trace").open) drawTrace();
}

function changeView(changes, redraw = draw) {
  Object.assign(state, changes);
  redraw();
  rememberView();
}

function chooseRun(run, against = null) {
  const named = against?.number === run.baseline ? null : against;
  changeView({ run, against: named, missing: [], page: 0, ...ALL_FLIPS });
}

function stepRun(by) {
  const runs = peers();
  chooseRun(runs[runs.indexOf(state.run) + by] ?? state.run);
}

function pressKey(event) {
  // AltGr, which some keyboards need for a bracket, counts as both Ctrl and Alt.
  if (event.metaKey || event.ctrlKey !== event.altKey || event.target.matches("input, select, textarea"))
    return;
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
  draw();
}

addEventListener("keydown", pressKey);
addEventListener("popstate", afterNavigating);
addEventListener("beforeunload", (event) => !isKept && unsavedMarks().length && event.preventDefault());
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
addEventListener("resize", () => [drawTrend, drawCost].forEach((each) => each()));
byId("trace").addEventListener("close", rememberView);
byId("trace").addEventListener(
  "mousedown",
  ({ target, currentTarget }) => target === currentTarget && target.close(),
);
readDesk();
followAddress();
