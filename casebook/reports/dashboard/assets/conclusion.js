// What the page opens with: which model leads, what the last change did, and what broke.

const MOST_BROKEN = 4;
const MOST_CHANGES = 4;

function leadBetween(board) {
  const [first, second] = board.rows;
  const comparison = compare(runNumbered(second.run), runNumbered(first.run));
  const { run, baseline, fixed, broke, p } = comparison;
  const values = {
    model: run.short_name,
    other: baseline.short_name,
    rate: first.rate.text,
    otherRate: second.rate.text,
  };
  if (values.model === values.other) Object.assign(values, { model: run.model, other: baseline.model });
  const isLevel = first.rate.value === second.rate.value;
  const couldOvertake = ({ run: number, ungraded }) => {
    const { pass, fail } = runNumbered(number).counts;
    return ungraded > 0 && (pass + ungraded) / (pass + fail + ungraded) >= first.rate.value;
  };
  let title = _("{model} is ahead with {rate}, but its lead over {other} could be chance", values);
  if (board.rows.slice(1).some(couldOvertake))
    title = _("{model} ranks first with {rate}, but an unfinished run could overtake it", values);
  else if (isLevel) title = _("{model} and {other} are level at {rate}", values);
  else if (p < SIGNIFICANT && fixed.length > broke.length)
    title = _("{model} leads with {rate}, and the lead is real", values);
  const detail = sentences(
    second.ungraded
      ? _("Next is {other}, with {otherRate} of what was graded.", values)
      : !isLevel && _("Next is {other} with {otherRate}.", values),
    comparison.flips.length
      ? ngettext(
          "{model} passes {n} case that {other} fails, and fails {broke} that it passes.",
          "{model} passes {n} cases that {other} fails, and fails {broke} that it passes.",
          fixed.length,
          { ...values, broke: count(broke.length) },
        )
      : _("On no case does one always pass and the other always fail."),
    odds(comparison),
  );
  return { title, detail, comparison, board, runs: [run, baseline] };
}

function lead() {
  const boards = boardsOfMode();
  const shared = boards.find((board) => board.rows.length > 1 && board.rows[1].rate);
  if (shared) return leadBetween(shared);
  const board = boards.find((each) => each.rows[0].rate);
  if (!board) return { title: _("There is no result to rank yet"), runs: [] };
  const run = runNumbered(board.rows[0].run);
  const detail = peers().some((other) => other.model !== run.model)
    ? _("No other model has a result on the same cases and settings, so none can be said to lead.")
    : _("It is the only model so far. Run another on the same cases to see which leads.");
  const title = _("{model} passes {rate} of the cases", {
    model: run.short_name,
    rate: board.rows[0].rate.text,
  });
  return { title, detail, board, runs: [run] };
}

// The runs of each command, the latest command first.
function commands() {
  const newest = peers().sort((a, b) => b.number - a.number);
  return [...Map.groupBy(newest, (run) => run.command).values()].map((runs) => runs.reverse());
}

const changesSomething = (runs) => runs.some((run) => ownComparison(run)?.changed.length !== 0);

function showComparison({ run, baseline }) {
  chooseRun(run, baseline);
  goTo("flips");
}

function changeItem(run, alreadySaid) {
  const comparison = ownComparison(run);
  if (!comparison) {
    const words = _("Its first run, so there is nothing to compare it with.");
    return el("li", el("strong", joined(run.short_name, rateText(run))), note(words));
  }
  const { baseline } = comparison;
  const rates = isOtherModel(comparison)
    ? _("{rate}, against {otherRate} for {other}", {
        rate: rateText(run),
        otherRate: rateText(baseline),
        other: baseline.short_name,
      })
    : el("span.whole", `${rateText(baseline)} → ${rateText(run)}`);
  const onclick = () => showComparison(comparison);
  return el(
    "li",
    button(".link", `change-${run.number}`, onclick, run.short_name, colon(), rates),
    note(sentences(!alreadySaid && whatChanged(comparison), flipCounts(comparison), certainty(comparison))),
  );
}

function changeList(runs) {
  const changes = new Set(runs.map((run) => ownComparison(run) && whatChanged(ownComparison(run))));
  const shared = changes.size === 1 && [...changes][0];
  const more = runs.length - MOST_CHANGES;
  return [
    shared && el("p", shared),
    el(
      "ul.findings",
      runs.slice(0, MOST_CHANGES).map((run) => changeItem(run, shared)),
    ),
    more > 0 &&
      note(
        ngettext("{n} more model is in the chart below.", "{n} more models are in the chart below.", more),
      ),
  ];
}

// A run that repeats its settings must not hide the change that came before it.
function changeCard([last, ...earlier]) {
  const card = (...children) => el("div.card", { id: "last-change" }, children);
  const title = _("What the last change did");
  if (changesSomething(last)) return card(el("h2", title), changeList(last));
  const isChange = (run) => ownComparison(run)?.changed.length > 0 && !isOtherModel(ownComparison(run));
  const change = earlier.find((runs) => runs.some(isChange));
  return card(
    el("h2", _("What the last run showed")),
    changeList(last),
    change && [el("h2", title, " ", el("small", day(change[0].started_at))), changeList(change)],
  );
}

function brokenCard(runs) {
  const own = present(runs.map(ownComparison)).filter((each) => !isOtherModel(each) && each.comparable);
  const byPlace = new Map();
  for (const comparison of own)
    for (const { place, confirmation } of comparison.broke)
      if (confirmation?.verdict !== "noise") byPlace.set(place, [...(byPlace.get(place) ?? []), comparison]);
  const broken = [...byPlace].sort((a, b) => b[1].length - a[1].length);
  const item = ([place, found]) =>
    el(
      "li",
      button(".link", `broken-${place}`, () => openTrace(found[0].run, place), figures.cases[place].id),
      runs.length > 1 && [" ", el("small", listed(found.map(({ run }) => run.short_name)))],
      el("p.note.clipped", { dir: "auto" }, askedIn(found[0].run, place).slice(0, 200)),
    );
  const ungraded = runs.reduce((sum, run) => sum + run.counts.ungraded, 0);
  let words = ngettext(
    "{n} case passed before and fails now.",
    "{n} cases passed before and fail now.",
    broken.length,
  );
  if (!own.length) words = _("There is no earlier result of the same model to compare with.");
  else if (!broken.length) words = _("Nothing that can be compared broke.");
  const next = broken[MOST_BROKEN];
  return el(
    "div.card",
    { id: "what-broke" },
    el("h2", changesSomething(runs) ? _("What broke") : _("What broke in the last run")),
    el("p", words),
    ungraded > 0 &&
      el(
        "p.caution",
        ngettext("{n} ungraded answer could hide more.", "{n} ungraded answers could hide more.", ungraded),
      ),
    el("ul.findings", broken.slice(0, MOST_BROKEN).map(item)),
    next &&
      button(".link", "more-broken", () => showComparison(next[1][0]), _("See more, with both answers")),
  );
}

function leftOutNotice() {
  if (figures.redacted)
    return el("p.notice", _("Redacted: this file holds results only, with no questions, answers or rules."));
  const values = { full: figures.runs.filter(isTraced).length, runs: figures.runs.length };
  return (
    values.full < values.runs &&
    el(
      "p.notice",
      withCommands(
        _(
          "To stay small enough to mail, this page has the answers of {full} of its {runs} runs. The older ones have results only, and their boards are left out. `casebook report --html FILE --all` keeps everything.",
          values,
        ),
      ),
    )
  );
}

function drawConclusion() {
  const { title, detail, comparison, board, runs } = lead();
  const given = commands();
  const [last] = given;
  const isEarlier = board && !board.rows.some((row) => last.includes(runNumbered(row.run)));
  fill(
    byId("conclusion"),
    el("p.eyebrow", joined(figures.name, board && boardBasis(board), when(last.at(-1).started_at))),
    el("h1", title),
    el(
      "p.lead",
      sentences(
        detail,
        isEarlier &&
          _("This is from earlier runs: the latest has other cases or settings, and is ranked apart."),
      ),
      comparison && [" ", button(".link", "lead", () => showComparison(comparison), _("Compare the two"))],
    ),
    [...new Set(runs.flatMap(doubtsAbout))].map(caution),
    leftOutNotice(),
    el("div.pair", changeCard(given), brokenCard(last)),
  );
}
