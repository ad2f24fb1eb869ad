// What a run's figures and a comparison mean, in plain words.

const samplesOf = (run) => Object.values(run.cells).flatMap((cell) => cell.samples);
const countSamples = (run, test) => samplesOf(run).filter(test).length;
const isOtherModel = ({ baseline, run }) => baseline.model !== run.model;
const rateText = (run) => run.rate?.text ?? "–";

function rateSentences(run) {
  const { pass, fail } = run.counts;
  const aside = ["ungraded", "undecided", "excluded"]
    .filter((status) => run.counts[status])
    .map((status) => `${word(status)} ${count(run.counts[status])}`);
  const overruled = countSamples(run, (sample) => sample.graders);
  const values = { rate: rateText(run), passed: count(pass), graded: count(pass + fail) };
  return sentences(
    run.rate
      ? _("Pass rate {rate}: {passed} of {graded} passed.", values)
      : _("No pass rate: nothing was graded."),
    pass + fail > run.cases &&
      ngettext(
        "These answers are to {n} case.",
        "These answers are to {n} cases, and each case counts once.",
        run.cases,
      ),
    aside.length > 0 && _("Not counted: {counts}.", { counts: listed(aside) }),
    overruled > 0 &&
      ngettext(
        "Colleagues' marks changed {n} result. The graders alone gave {rate}.",
        "Colleagues' marks changed {n} results. The graders alone gave {rate}.",
        overruled,
        { rate: run.graders_rate },
      ),
    run.synthetic &&
      _("Synthetic cases, counted apart: {passed} of {graded} passed.", {
        passed: run.synthetic[0],
        graded: run.synthetic[1],
      }),
  );
}

function faultSentences(run) {
  const stages = {
    answer: _("the model gave no answer"),
    test: _("the tests could not be run"),
    judge: _("the judge gave no verdict"),
    stopped: _("the run stopped before it got there"),
    unknown: _("the run is unfinished"),
  };
  return Object.entries(stages).map(([stage, cause]) => {
    const held = (sample) => sample.status === "ungraded" && (sample.fault_stage ?? "unknown") === stage;
    const ids = [...cellsOf(run)]
      .filter(([, cell]) => cell.samples.some(held))
      .map(([place]) => figures.cases[place].id);
    const values = {
      number: count(countSamples(run, held)),
      cause,
      ids: listed([ids.slice(0, 4), ids.length > 4 && "…"]),
    };
    return ids.length > 0 && _("{number} ungraded: {cause}. ({ids})", values);
  });
}

// What a reader must know before trusting a run's figures.
function doubtsAbout(run) {
  return present([
    run.damaged &&
      _("This run's journal has been changed, so its figures are unsound. Run `casebook verify`."),
    figures.marks_damaged &&
      _("The log of colleagues' marks was edited, so the figures that rest on marks are unsound."),
    run.screening_only && _("The local judge is a small model, for screening only. Check its verdicts."),
    run.self_judged && _("The judge is the model under test, and may favour its own answers."),
    run.relay === "assistant" &&
      _("An assistant ran this itself, and casebook cannot prove that it did not read the key."),
    run.key_seen && _("The assistant had been shown some of the key shortly before this run."),
    run.batched &&
      _("Questions were asked in a batch, not each afresh, so one may have helped with another."),
    run.unblinded &&
      !run.relay &&
      _("This run is unblinded: its code or agent was not confined, and could have read the key."),
  ]);
}

function cautionsOf(run) {
  const cutOff = countSamples(run, (sample) => sample.cut_off);
  const conflicts = countSamples(run, (sample) => sample.conflict);
  return present([
    doubtsAbout(run),
    cutOff > 0 &&
      ngettext(
        "Cut off before the end: {n} answer. A higher --max-tokens may help.",
        "Cut off before the end: {n} answers. A higher --max-tokens may help.",
        cutOff,
      ),
    conflicts > 0 &&
      ngettext(
        "Colleagues' marks conflict on {n} answer. The latest mark counts.",
        "Colleagues' marks conflict on {n} answers. The latest mark counts.",
        conflicts,
      ),
    run.blank_answers > 0 &&
      ngettext(
        "{n} case with a blank answer is not counted, which may lift the pass rate.",
        "{n} cases with blank answers are not counted, which may lift the pass rate.",
        run.blank_answers,
      ),
    faultSentences(run),
    run.selection && _("This run covered only some of the cases."),
  ]);
}

function whatChanged({ baseline, run, changed }) {
  const moved = (name) => `${baseline[name] || "–"} → ${run[name] || "–"}`;
  const detail = { model: "short_name", prompt_version: "prompt_version", environment: "environment" };
  const parts = changed.map((name) =>
    detail[name]
      ? _("{setting} ({change})", { setting: settingName(name), change: moved(detail[name]) })
      : settingName(name),
  );
  return sentences(
    parts.length ? _("Changed: {settings}.", { settings: listed(parts) }) : _("The settings are the same."),
    parts.length > 1 && _("With more than one change, no single one can take the credit or the blame."),
  );
}

function flipCounts(comparison) {
  const { baseline, run, broke, fixed, flaky, apart } = comparison;
  const values = {
    broke: count(broke.length),
    fixed: count(fixed.length),
    model: run.short_name,
    other: baseline.short_name,
  };
  return sentences(
    isOtherModel(comparison)
      ? _(
          "These are different models: {model} passes {fixed} that {other} fails, and fails {broke} that it passes.",
          values,
        )
      : broke.length + fixed.length > 0 && _("{fixed} fixed and {broke} broke.", values),
    flaky.length > 0 &&
      ngettext(
        "{n} case both passed and failed within one run.",
        "{n} cases both passed and failed within one run.",
        flaky.length,
      ),
    apart.size > 0 && ngettext("{n} case cannot be compared.", "{n} cases cannot be compared.", apart.size),
    (apart.size > 0 || baseline.cases !== run.cases) && _("The two rates are not over the same cases."),
  );
}

// Flips that were asked again are evidence of another kind, which the odds of chance would only contradict.
function askedAgain({ flips }) {
  const found = (verdict) => flips.filter((flip) => flip.confirmation?.verdict === verdict).length;
  const [confirmed, noise] = [found("confirmed"), found("noise")];
  const open = flips.length - confirmed - noise;
  const counts = listed([
    confirmed > 0 && _("{number} confirmed", { number: confirmed }),
    noise > 0 && _("{number} only chance", { number: noise }),
    open > 0 && _("{number} not settled", { number: open }),
  ]);
  return confirmed + noise > 0 && _("Asked again: {counts}.", { counts });
}

function certainty(comparison) {
  const { baseline, run, comparable, flips, fixed, broke, p } = comparison;
  if (!comparable) return _("No case can be compared.");
  if (!flips.length) return _("No case went from pass to fail, or back.");
  if (shareAnswers(baseline, run)) return _("The answers are the same: only their grading changed.");
  if (askedAgain(comparison)) return askedAgain(comparison);
  if (fixed.length === broke.length) return _("The gains and the losses cancel out.");
  return p < SIGNIFICANT
    ? _("The difference is too large to be chance.")
    : _("The difference could be chance.");
}

function odds({ p, fixed, broke }) {
  if (fixed.length === broke.length) return "";
  if (p > 0.95) return _("Two equally good runs would nearly always differ by this much.");
  if (p < 0.01)
    return _("Between two equally good runs, chance would give a gap this wide less than 1 time in 100.");
  const times = p < SIGNIFICANT ? Math.floor(p * 100) : Math.round(p * 100);
  return _(
    "Between two equally good runs, chance would give a gap this wide about {times} times in 100. Fewer than 5 counts as real.",
    { times },
  );
}

const oddsApply = (comparison) =>
  !shareAnswers(comparison.baseline, comparison.run) && !askedAgain(comparison);
