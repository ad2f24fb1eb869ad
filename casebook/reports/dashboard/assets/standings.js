// Models side by side: the leaderboard, and the heat map of domains by models.

// A title, a row's entry, and what stands in for it. A column with no entry in any row is left out.
function boardColumns() {
  return [
    [say("Correctness", "正确率"), (row) => row.correctness, (row) => row.rate?.text ?? "–"],
    [say("After its cut-off", "训练截止后"), (row) => row.post_cutoff],
    [say("Peer score", "互评分"), (row) => row.peer_score?.toFixed(1)],
    [say("Bias to itself", "自评偏差"), (row) => row.self_bias?.toFixed(1)],
    [say("Cost of a pass", "每次通过的费用"), (row) => row.cost_per_pass],
    [
      say("Median time", "耗时中位数"),
      ({ median_latency_ms: time }) => time !== null && `${(time / 1000).toFixed(2)} s`,
    ],
  ];
}

function boardRow(row, columns) {
  const run = runNumbered(row.run);
  const remarks = joined(
    `Run ${starred(run)}`,
    row.ungraded && say(`${count(row.ungraded)} ungraded`, `${count(row.ungraded)} 个未评分`),
    row.app && say("app", "应用"),
    row.unblinded && say("unblinded", "非盲测"),
    row.self_judged && say("judged by itself", "自己评自己"),
  );
  return el(
    `tr.${colourOf(run.model)}${run === state.run ? ".chosen" : ""}`,
    el("td.rank", row.rank ?? "–"),
    el(
      "th",
      { scope: "row" },
      button("", `rank-${run.number}`, () => chooseRun(run), swatch(run.model), run.model),
      " ",
      el("small", remarks),
    ),
    el("td.number", el("strong", row.rate?.text ?? "–")),
    el("td.spread", row.rate && rateBar(row.rate)),
    el("td.number", el("small", row.rate?.interval)),
    columns.map(([, entry, otherwise]) => el("td.number", entry(row) || (otherwise?.(row) ?? "–"))),
  );
}

function boardTable(board) {
  const columns = boardColumns().filter(([, entry]) => board.rows.some(entry));
  const head = el(
    "tr",
    column(".rank", "#"),
    column("", word("model")),
    column(".number", say("Pass rate", "通过率")),
    el("td.spread"),
    column(".number", say("95% interval", "95% 区间")),
    columns.map(([title]) => column(".number", title)),
  );
  const title = say(...board.title);
  return el(
    "div.board",
    el("h3", title),
    board.differences && note(say(...board.differences)),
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
        say(
          "An unfinished run gets the rank that it is sure of, whatever becomes of its ungraded answers.",
          "未完成的运行按其已确保的成绩排名，无论未评分的回答结果如何。",
        ),
      ),
    screeningNote(board.rows.map((row) => runNumbered(row.run))),
  );
}

function drawLeaderboard() {
  const boards = figures.boards.filter((board) => board.mode === state.run.mode);
  const inView = (board, index) =>
    state.printing || !index || board.rows.some((row) => row.run === state.run.number);
  const damaged = peers()
    .filter((run) => run.damaged)
    .map((run) => `Run ${run.number}`);
  const others = boards.filter((board, index) => !inView(board, index));
  fill(
    byId("leaderboard"),
    heading(
      say("Leaderboard", "排行榜"),
      say(
        "Each model's latest run, ranked only with runs on the same cases and settings.",
        "取每个模型最近的一次运行，只与用例和设置都相同的运行一起排名。",
      ),
    ),
    boards.length
      ? boards.filter(inView).map(boardTable)
      : empty(say("No run can be ranked.", "没有可排名的运行。")),
    damaged.length > 0 &&
      el(
        "p.caution",
        say("Not ranked, as the journal has been changed: ", "记录被改动过，未参与排名："),
        damaged.join(", "),
      ),
    others.length > 0 &&
      el(
        "details.board",
        el("summary", counted(others.length, "other board", "个其他榜单")),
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
  if (!rate) return el("td", { title: say("Nothing was graded", "没有任何评分") }, "–");
  const title = joined(
    domainName(domain),
    runLabel(run),
    `${rate.text} (${rate.interval})`,
    counted(cases, "case", "个用例"),
  );
  const shade = { "--under": Math.max(0, 1 - 2 * rate.value), "--over": Math.max(0, 2 * rate.value - 1) };
  const onclick = () => {
    chooseRun(run);
    showCases({ domain });
  };
  return el(
    "td",
    button(
      "",
      key,
      onclick,
      { title, "aria-label": title, ...shade },
      rate.text,
      " ",
      el("small", `n=${count(cases)}`),
    ),
  );
}

function drawDomains() {
  const runs = standingRuns();
  const domains = [...new Set(runs.flatMap((run) => run.domains.map((each) => each.domain)))];
  domains.sort((a, b) => !a - !b || a.localeCompare(b));
  const title = say("Domains by models", "领域与模型");
  const top = (run) =>
    column(
      "",
      { title: run.model },
      run.short_name,
      el("small", joined(`Run ${starred(run)}`, run.prompt_version)),
    );
  const row = (domain, index) =>
    el(
      "tr",
      el("th", { scope: "row" }, domainName(domain)),
      runs.map((run) => heatCell(run, domain, `heat-${index}-${run.number}`)),
    );
  fill(
    byId("domains"),
    heading(
      title,
      say(
        "Pass rates of the chosen run, and of each other model's latest.",
        "所选运行以及其他各模型最近一次运行的通过率。",
      ),
    ),
    runs.length
      ? [
          scrolling(
            title,
            el("table.heat", el("thead", el("tr", el("td"), runs.map(top))), el("tbody", domains.map(row))),
          ),
          el(
            "ul.legend",
            el("li", "0%", el("span.scale"), "100%"),
            el("li", say("n counts graded cases", "n 为已评分的用例数")),
          ),
        ]
      : empty(say("Nothing was graded.", "没有任何评分。")),
    screeningNote(runs),
  );
}
