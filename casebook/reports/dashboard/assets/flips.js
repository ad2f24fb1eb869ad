// Each flip of the chosen run, with both answers side by side.

const FIRST_FLIPS = 3;
const MORE_FLIPS = 20;
const flipView = { change: "", shown: FIRST_FLIPS };

function flipSide(run, place, label, evidence) {
  return el(
    "div.side",
    el(
      "div.row",
      button(
        ".link",
        `side-${place}-${run.number}`,
        () => openTrace(run, place),
        `${label} · ${runLabel(run)}`,
      ),
      verdictLine(run.cells[place].samples[0]),
    ),
    evidence,
  );
}

function flipEvidence(place, runs) {
  const traces = runs.map((run) => traceOf(run, place).samples[0]);
  const [before, after] = traces.map((trace) => text(trace.answer));
  const changes = differences(before, after);
  const flipped = traceOf(runs[1], place).flipped_rules;
  return traces.map((trace, side) => {
    const rules = questionOf(runs[side], place).rules.filter((rule) => flipped.includes(rule.text));
    return [
      markedAnswer(trace, changes?.[side], side ? "ins" : "del"),
      side === 1 && before === after && note(say("The same answer as before.", "回答与之前相同。")),
      side === 1 && !changes && note(say("Too long for differences to be marked.", "回答太长，未标出差异。")),
      ruleList(rules, trace),
      !rules.length && Boolean(trace.why) && note(capital(text(trace.why))),
    ];
  });
}

function confirmationChip(found) {
  const verdicts = {
    confirmed: say("Confirmed", "已确认"),
    noise: say("Noise", "随机波动"),
    unsettled: say("Unsettled", "尚无定论"),
  };
  const counts = `${found.baseline_passed}/${found.baseline_graded} → ${found.run_passed}/${found.run_graded}`;
  return el(
    "span.chip",
    verdicts[found.verdict],
    say(`: passed ${counts} when asked again`, `：重问后通过 ${counts}`),
  );
}

function flipCard({ place, change, cause, confirmation }) {
  const runs = [runNumbered(state.run.comparison.baseline), state.run];
  const evidence = figures.redacted ? [] : flipEvidence(place, runs);
  return el(
    "article.flip",
    el(
      "div.row",
      changeBadge(change),
      el("h3", figures.cases[place].id),
      confirmation && confirmationChip(confirmation),
      el("span.cause", say("Likely cause: ", "可能的原因："), el("strong", say(...figures.causes[cause]))),
    ),
    !figures.redacted && el("p.asked", { dir: "auto" }, askedIn(state.run, place).slice(0, 600)),
    el(
      "div.sides",
      flipSide(runs[0], place, say("Before", "之前"), evidence[0]),
      flipSide(runs[1], place, say("After", "之后"), evidence[1]),
    ),
  );
}

function flipTools(comparison) {
  const choice = (change, label, number) =>
    button(
      "",
      `flips-${change}`,
      () => viewFlips(change),
      { "aria-pressed": flipView.change === change },
      `${label} ${count(number)}`,
    );
  return el(
    "div.row.tools",
    el(
      "div.segments",
      choice("", say("All", "全部"), comparison.flips.length),
      choice("broke", word("broke"), comparison.broke),
      choice("fixed", word("fixed"), comparison.fixed),
    ),
    !figures.redacted &&
      el(
        "ul.legend",
        el("li", el("del", say("only before", "仅之前有"))),
        el("li", el("ins", say("only after", "仅之后有"))),
        el("li", el("mark", say("quoted by the grader", "评分引文"))),
      ),
  );
}

function viewFlips(change, shown = FIRST_FLIPS) {
  Object.assign(flipView, { change, shown });
  drawFlips();
}

function drawFlips() {
  const { comparison } = state.run;
  const title = say("Flips", "翻转");
  if (!comparison) {
    return fill(
      byId("flips"),
      heading(title, say("There is no earlier run to compare with.", "还没有可对比的运行。")),
    );
  }
  const flips = comparison.flips.filter((flip) => !flipView.change || flip.change === flipView.change);
  const shown = state.printing ? flips : flips.slice(0, flipView.shown);
  const left = flips.length - shown.length;
  fill(
    byId("flips"),
    heading(title, say(...comparison.summary), say(" ", ""), say(...comparison.noise)),
    comparison.flips.length > 0 && flipTools(comparison),
    shown.map(flipCard),
    left > 0 &&
      button(
        ".more",
        "more-flips",
        () => viewFlips(flipView.change, flipView.shown + MORE_FLIPS),
        say(`Show more (${count(left)} left)`, `显示更多（还有 ${count(left)} 个）`),
      ),
  );
}
