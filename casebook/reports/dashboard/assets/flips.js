// The chosen run against any other: each flip, with both answers side by side.

const MORE_FLIPS = 20;

function flipSide(run, place, label, evidence) {
  return el(
    "div.side",
    el(
      "div.row",
      button(
        ".link",
        `side-${place}-${run.number}`,
        () => openTrace(run, place),
        joined(label, runLabel(run)),
      ),
      verdictLine(run.cells[place].samples[0]),
    ),
    evidence,
  );
}

// The rules that one side kept and the other broke. They match by text, since a regrade may have edited some.
function flippedRules(sides) {
  const met = sides.map(({ rules, trace }) => {
    const found = (rule) => trace.findings?.find((each) => each.id === rule.id)?.met;
    return new Map(rules.map((rule) => [rule.id[0] + rule.text, found(rule)]));
  });
  return (rule) => {
    const [before, after] = met.map((side) => side.get(rule.id[0] + rule.text));
    return before !== after && (before === false || after === false);
  };
}

// A colleague who passes an answer disputes the rules that it broke. One who fails it disputes those it kept.
function dispute({ sample, rules, trace }) {
  const keptOnes = sample.status === "fail";
  const disputed = rules.filter((rule) =>
    trace.findings?.some((each) => each.id === rule.id && each.met !== !keptOnes),
  );
  return [
    markList(sample, trace),
    disputed.length > 0 && note(_("In dispute: the colleague overruled the graders, who found this.")),
    ruleList(disputed, trace),
  ];
}

function flipEvidence(pair) {
  if (figures.redacted) return [];
  const sides = pair.map(
    ([run, place]) =>
      isTraced(run) && {
        sample: run.cells[place].samples[0],
        rules: questionOf(run, place).rules,
        trace: traceOf(run, place).samples[0],
      },
  );
  const both = sides.every(Boolean);
  const [before, after] = sides.map((side) => side && text(side.trace.answer));
  const changes = both ? differences(before, after) : [];
  const isFlipped = flippedRules(sides.map((side) => side || { rules: [] }));
  const isDisputed = sides.some((side) => side?.sample?.graders);
  return sides.map((side, index) => {
    if (!side) return leftOutOfTrace();
    const rules = side.rules.filter(isFlipped);
    return [
      markedAnswer(side.trace, changes?.[index], index ? "ins" : "del"),
      index === 1 && before === after && note(_("The same answer as before.")),
      index === 1 && !changes && note(_("Too long for differences to be marked.")),
      side.sample.graders ? dispute(side) : ruleList(rules, side.trace),
      !isDisputed && !rules.length && Boolean(side.trace.why) && note(capital(reason(side.trace.why))),
    ];
  });
}

function confirmationChip(found) {
  const verdicts = {
    confirmed: _("Confirmed"),
    noise: _("Noise"),
    unsettled: _("Unsettled"),
  };
  const counts = `${found.baseline_passed}/${found.baseline_graded} → ${found.run_passed}/${found.run_graded}`;
  return el(
    "span.chip",
    _("{verdict}: passed {counts} when asked again", { verdict: verdicts[found.verdict], counts }),
  );
}

function changeName(comparison, change) {
  if (!isOtherModel(comparison)) return word(change);
  return change === "broke" ? _("Worse") : _("Better");
}

function flipCard(comparison, flip) {
  const { place, was, change, confirmation } = flip;
  const pair = [
    [comparison.baseline, was],
    [comparison.run, place],
  ];
  const evidence = flipEvidence(pair);
  const inOrder = !isOtherModel(comparison) && comparison.baseline.number < comparison.run.number;
  return el(
    "article.flip",
    el(
      "div.row",
      el(`span.badge.${change}`, changeName(comparison, change)),
      el("h3", figures.cases[place].id),
      confirmation && confirmationChip(confirmation),
      el("span.cause", _("Likely cause"), colon(), el("strong", causeName(likelyCause(comparison, flip)))),
    ),
    !figures.redacted && el("p.asked", { dir: "auto" }, askedIn(state.run, place).slice(0, 600)),
    el(
      "div.sides",
      flipSide(...pair[0], inOrder && _("Before"), evidence[0]),
      flipSide(...pair[1], inOrder && _("After"), evidence[1]),
    ),
  );
}

function flipTools(comparison) {
  const choice = (change, label, number) =>
    button(
      "",
      `flips-${change}`,
      () => changeView({ ...ALL_FLIPS, flips: change }, drawFlips),
      { "aria-pressed": state.flips === change },
      `${label} ${count(number)}`,
    );
  return el(
    "div.row.tools",
    el(
      "div.segments",
      choice("", _("All"), comparison.flips.length),
      choice("broke", changeName(comparison, "broke"), comparison.broke.length),
      choice("fixed", changeName(comparison, "fixed"), comparison.fixed.length),
    ),
    !figures.redacted &&
      el(
        "ul.legend",
        el("li", el("del", _("only in the first"))),
        el("li", el("ins", _("only in the second"))),
        el("li", el("mark", _("quoted by the grader"))),
      ),
  );
}

function pairChooser(comparison) {
  const options = (runs) => runs.reverse().map((run) => [run, joined(runLabel(run), day(run.started_at))]);
  const baseline = comparison?.baseline ?? null;
  const others = [...(baseline ? [] : [[null, _("Choose a run…")]]), ...options(rivals())];
  // Choosing the run that is on the other side swaps the two.
  const chooseSecond = (run) => chooseRun(run, run === baseline ? state.run : baseline);
  return el(
    "div.row.pair-chooser",
    menu(_("The run to compare with"), "against", others, baseline, (run) => chooseRun(state.run, run)),
    el("span", { "aria-hidden": true }, "→"),
    menu(_("The run that is compared"), "compared", options(peers()), state.run, chooseSecond),
  );
}

function drawFlips() {
  const comparison = comparisonOf(state.run);
  const top = [heading(_("Compare two runs")), rivals().length > 0 && pairChooser(comparison)];
  if (!comparison) return fill(byId("flips"), top, note(_("There is no earlier run to compare with.")));
  const flips = state.flips ? comparison[state.flips] : comparison.flips;
  const shown = state.printing ? flips : flips.slice(0, state.shown);
  const left = flips.length - shown.length;
  const rates = { before: rateText(comparison.baseline), after: rateText(comparison.run) };
  fill(
    byId("flips"),
    top,
    el(
      "p.verdict",
      sentences(_("Pass rate {before} → {after}.", rates), flipCounts(comparison), certainty(comparison)),
    ),
    note(sentences(whatChanged(comparison), oddsApply(comparison) && odds(comparison))),
    comparison.flips.length > 0 && flipTools(comparison),
    shown.map((flip) => flipCard(comparison, flip)),
    comparison.flips.length > 0 && !flips.length && empty(_("No case changed in this way.")),
    left > 0 &&
      button(
        ".more",
        "more-flips",
        () => changeView({ shown: state.shown + MORE_FLIPS }, drawFlips),
        _("Show more ({number} left)", { number: count(left) }),
      ),
  );
}
