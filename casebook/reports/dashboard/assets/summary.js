// The chosen run at a glance, and where its failures cluster.

const tile = (label, ...children) => el("div.card.tile", el("h3", label), children);

function rateBar(rate) {
  return el("div.range", { "--low": rate.low, "--high": rate.high, "--value": rate.value }, el("i"), el("b"));
}

function rateTile({ rate }) {
  return tile(
    _("Pass rate"),
    el("p.figure", { id: "pass-rate" }, rate ? rate.text : "–"),
    rate && rateBar(rate),
    note(
      rate
        ? _(
            "95% interval {interval}: on many more such cases, the rate would probably be in this range.",
            rate,
          )
        : _("Nothing was graded"),
    ),
  );
}

function countsTile({ counts }) {
  const found = Object.entries(counts).filter(([, number]) => number);
  return tile(
    _("Answers passed"),
    el("p.figure", count(counts.pass), el("small", ` / ${count(counts.pass + counts.fail)}`)),
    el(
      "div.stack",
      found.map(([status, number]) => el(`i.${status}`, { "--share": number })),
    ),
    note(joined(...found.map(([status, number]) => `${word(status)} ${count(number)}`))),
  );
}

function flipsTile(comparison) {
  if (!comparison) {
    return tile(_("Flips"), el("p.figure", "–"), note(_("No earlier run to compare with")));
  }
  const { baseline, broke, fixed } = comparison;
  const part = (change, { length }, label) =>
    el(`span.${length ? change : "none"}`, count(length), el("small", ` ${label}`));
  const values = { run: baseline.number, model: baseline.short_name };
  const [title, worse, better] = isOtherModel(comparison)
    ? [_("Against another model, {model} (run {run})", values), _("worse"), _("better")]
    : [_("Against run {run}", values), word("broke").toLowerCase(), word("fixed").toLowerCase()];
  return tile(
    title,
    el("p.figure", part("broke", broke, worse), " ", part("fixed", fixed, better)),
    note(certainty(comparison)),
  );
}

function costTile({ cost, judge_cost }) {
  return tile(
    _("Cost of answers"),
    el("p.figure", cost ? cost.total : el("span.none", _("Unknown"))),
    note(
      joined(
        cost && _("{cost} for 1,000", { cost: cost.thousand_text }),
        judge_cost && _("Judging: {cost} more", { cost: judge_cost }),
      ),
    ),
  );
}

function drawSummary() {
  const run = state.run;
  fill(
    byId("summary"),
    el("p.eyebrow", when(run.started_at)),
    el("h2", runTitle(run)),
    el("p.lead", rateSentences(run)),
    cautionsOf(run).map(caution),
    el("div.tiles", rateTile(run), countsTile(run), flipsTile(comparisonOf(run)), costTile(run)),
  );
}

// The three domains with the most failures in a category, for a bank that has several domains.
function worstDomains(run, category) {
  const failures = new Map();
  for (const [place, cell] of Object.entries(run.cells)) {
    const { domain, synthetic } = figures.cases[place];
    const failed = cell.samples.filter((sample) => failsIn(sample, category)).length;
    if (failed && !synthetic) failures.set(domain, (failures.get(domain) ?? 0) + failed);
  }
  const worst = run.domains.length > 1 ? [...failures].sort((a, b) => b[1] - a[1]).slice(0, 3) : [];
  return joined(
    ...worst.map(([domain, number]) =>
      _("{number} in {domain}", { number: count(number), domain: domainName(domain) }),
    ),
  );
}

function failureSentences(run) {
  const [missed, misread] = ["search_missed", "model_misread"].map((cause) =>
    countSamples(run, (sample) => sample.retrieval === cause),
  );
  const [first, second] = CATEGORIES.toSorted((a, b) => run.categories[b] - run.categories[a]);
  const other = run.counts.fail - CATEGORIES.reduce((sum, name) => sum + run.categories[name], 0);
  return sentences(
    run.counts.fail
      ? ngettext("{n} answer failed.", "{n} answers failed.", run.counts.fail)
      : _("No failures."),
    run.categories[first] > Math.max(run.categories[second], other, 1) &&
      _("They cluster in {category}.", { category: word(first) }),
    missed + misread > 0 &&
      _("The search missed in {missed}, and the model misread the right sources in {misread}.", {
        missed,
        misread,
      }),
  );
}

function uncategorisedHelp(run) {
  const marked = countSamples(run, (sample) => sample.graders && failsIn(sample, "none"));
  return sentences(
    marked > 0 &&
      ngettext(
        "Colleagues failed {n} without naming a category.",
        "Colleagues failed {n} without naming categories.",
        marked,
      ),
    countSamples(run, (sample) => failsIn(sample, "none")) > marked &&
      _("The graders name none for some failures, such as an empty or cut-off answer."),
  );
}

function drawBloom() {
  const run = state.run;
  const other = run.counts.fail - CATEGORIES.reduce((sum, name) => sum + run.categories[name], 0);
  const most = Math.max(1, other, ...Object.values(run.categories));
  const comparison = comparisonOf(run);
  // Counts compare only over the same cases, each asked as often.
  const baseline =
    comparison?.sameSamples && comparison.baseline.cases === run.cases && !isOtherModel(comparison)
      ? comparison.baseline
      : null;
  const earlier = (category) => {
    const number = baseline?.categories[category];
    return (
      number >= 0 &&
      el("small", { title: runLabel(baseline) }, " ", _("(was {number})", { number: count(number) }))
    );
  };
  const cluster = (category, name, number, help) =>
    button(
      ".cluster",
      `cluster-${category}`,
      () => showCases({ category }),
      el("strong", name),
      el("span.bar", el("i", { "--share": number / most })),
      el("b", count(number), earlier(category)),
      el("small.where", worstDomains(run, category)),
      el("small", help),
    );
  fill(
    byId("bloom"),
    heading(_("Failures by Bloom category"), failureSentences(run)),
    CATEGORIES.map((name) => cluster(name, word(name), run.categories[name], CATEGORY_HELP[name]())),
    other > 0 && cluster("none", _("No category"), other, uncategorisedHelp(run)),
  );
}
