// Models side by side: the leaderboard, and the heat map of domains by models.

// A title, a row's entry, and what stands in for it. A column with no entry in any row is left out.
function boardColumns() {
  return [
    [_("Correctness"), (row) => row.correctness, (row) => row.rate?.text ?? "–"],
    [_("After its cut-off"), (row) => row.post_cutoff],
    [_("Peer score"), (row) => row.peer_score?.toFixed(1)],
    [_("Bias to itself"), (row) => row.self_bias?.toFixed(1)],
    [_("Cost of a pass"), (row) => row.cost_per_pass],
    [_("Median time"), ({ median_latency_ms: time }) => time !== null && `${(time / 1000).toFixed(2)} s`],
  ];
}

function boardRow(row, columns) {
  const run = runNumbered(row.run);
  const remarks = joined(
    runName(run),
    row.ungraded && _("{number} ungraded", { number: count(row.ungraded) }),
    row.app && _("app"),
    row.unblinded && _("unblinded"),
    row.self_judged && _("judged by itself"),
  );
  return el(
    `tr.${colourOf(run.model)}${run === state.run ? ".chosen" : ""}`,
    el("td.rank", row.rank ?? "–"),
    el(
      "th",
      { scope: "row" },
      button("", `rank-${run.number}`, () => chooseRun(run), swatch(run.model), el("span", run.model)),
      " ",
      el("small", remarks),
    ),
    el("td.number", el("strong", row.rate?.text ?? "–")),
    el("td.spread", row.rate && rateBar(row.rate)),
    el("td.number.interval", el("small", row.rate?.interval)),
    columns.map(([, entry, otherwise]) => el("td.number", entry(row) || (otherwise?.(row) ?? "–"))),
  );
}

const boardsOfMode = () => figures.boards.filter((board) => board.mode === state.run.mode);

function boardBasis(board) {
  const run = runNumbered(board.rows[0].run);
  return joined(caseCount(board.cases), promptName(run), judgesName(run));
}

const boardTitle = (board) => joined(boardBasis(board), ...board.settings.map(translated));

// The details are worded in English. Where the catalogue lacks one, the setting's name stands in.
function boardDifferences(board) {
  const differences = Object.entries(board.differences).map(([name, words]) =>
    state.lang === "en" || translated(words) !== words ? translated(words) : settingName(name),
  );
  return (
    differences.length > 0 &&
    note(_("Ranked apart from the first board: {differences}.", { differences: listed(differences) }))
  );
}

function boardTable(board) {
  const columns = boardColumns().filter(([, entry]) => board.rows.some(entry));
  const head = el(
    "tr",
    column(".rank", "#"),
    column("", _("Model")),
    column(".number", _("Pass rate")),
    el("td.spread"),
    column(".number.interval", _("95% interval")),
    columns.map(([title]) => column(".number", title)),
  );
  const title = boardTitle(board);
  return el(
    "div.board",
    el("h3", title),
    boardDifferences(board),
    scrolling(
      title,
      el(
        "table.plain",
        el("thead", head),
        el(
          "tbody",
          board.rows.map((row) => boardRow(row, columns)),
        ),
      ),
    ),
    board.rows.some((row) => row.ungraded) &&
      note(
        _("An unfinished run gets the rank that it is sure of, whatever becomes of its ungraded answers."),
      ),
    screeningNote(board.rows.map((row) => runNumbered(row.run))),
  );
}

function drawLeaderboard() {
  const boards = boardsOfMode();
  const inView = (board, index) =>
    state.printing || !index || board.rows.some((row) => row.run === state.run.number);
  const damaged = peers().filter((run) => run.damaged);
  const others = boards.filter((board, index) => !inView(board, index));
  fill(
    byId("leaderboard"),
    heading(
      _("Leaderboard"),
      _("Each model's latest run, ranked only with runs on the same cases and settings."),
      sentenceGap(),
      _("The pale bar is the 95% interval. Where bars overlap widely, the order may be chance."),
    ),
    boards.length ? boards.filter(inView).map(boardTable) : empty(_("No run can be ranked.")),
    damaged.length > 0 &&
      el(
        "p.caution",
        _("Runs not ranked, as the journal has been changed: {runs}", { runs: runNames(damaged) }),
      ),
    others.length > 0 &&
      el(
        "details.board",
        el("summary", ngettext("{n} other board", "{n} other boards", others.length)),
        others.map(boardTable),
      ),
  );
}

// The chosen run stands for its model. For any other, its latest graded run does, a whole one if it has any.
function standingRuns() {
  return present(
    MODELS.map((model) => {
      const own = peers().filter(
        (run) => run.model === model && run.rate && (!run.damaged || run === state.run),
      );
      return own.includes(state.run) ? state.run : (own.findLast((run) => !run.selection) ?? own.at(-1));
    }),
  );
}

function heatCell(run, domain, key) {
  const { rate, cases } = run.domains.find((each) => each.domain === domain) ?? {};
  if (!rate) return el("td", { title: _("Nothing was graded") }, "–");
  const title = joined(
    domainName(domain),
    runLabel(run),
    `${rate.text} (${rate.interval})`,
    caseCount(cases),
  );
  const shade = { "--under": Math.max(0, 1 - 2 * rate.value), "--over": Math.max(0, 2 * rate.value - 1) };
  const onclick = () => {
    chooseRun(run);
    showCases({ domain });
  };
  return el(
    "td",
    button("", key, onclick, { title, ...shade }, rate.text, " ", el("small", `n=${count(cases)}`)),
  );
}

function drawDomains() {
  const runs = standingRuns();
  const domains = [...new Set(runs.flatMap((run) => run.domains.map((each) => each.domain)))];
  domains.sort((a, b) => !a - !b || a.localeCompare(b));
  const title = _("Domains by models");
  const top = (run) =>
    column("", { title: run.model }, run.short_name, el("small", joined(runName(run), versionOf(run))));
  const row = (domain, index) =>
    el(
      "tr",
      el("th", { scope: "row" }, domainName(domain)),
      runs.map((run) => heatCell(run, domain, `heat-${index}-${run.number}`)),
    );
  fill(
    byId("domains"),
    heading(title, _("Pass rates of the chosen run, and of each other model's latest.")),
    runs.length
      ? [
          scrolling(
            title,
            el("table.heat", el("thead", el("tr", el("td"), runs.map(top))), el("tbody", domains.map(row))),
          ),
          el("ul.legend", el("li", "0%", el("span.scale"), "100%"), el("li", _("n counts graded cases"))),
        ]
      : empty(_("Nothing was graded.")),
    screeningNote(runs),
  );
}
