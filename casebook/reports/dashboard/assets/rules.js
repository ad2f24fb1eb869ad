// The rules that an answer kept or broke, its verdict, and what colleagues said of it.

function ruleOutcome(rule, finding) {
  const forbids = rule.id.startsWith("N");
  if (!finding) return ["ungraded", forbids ? _("Must not") : _("Must")];
  if (finding.met === null) return ["undecided", forbids ? _("Must not: tied") : _("Tied")];
  if (forbids) return finding.met ? ["pass", _("Avoided")] : ["fail", _("Hit, and must not")];
  return finding.met ? ["pass", _("Hit")] : ["fail", _("Missed")];
}

function ruleItem(rule, trace) {
  const finding = trace.findings?.find((each) => each.id === rule.id);
  const [status, outcome] = ruleOutcome(rule, finding);
  const doubts = joined(
    finding?.unverified_quote && _("The judge's quote is not in the answer"),
    finding?.unsure && _("Judge unsure"),
    finding?.split && _("Judges split"),
  );
  const weight = (rule.weight ?? 1) !== 1 && _("weight {weight}", rule);
  return el(
    "li",
    el(`span.cell.${status}`, { "aria-hidden": true }, GLYPHS[status]),
    el(
      "div",
      el("p", el("strong", outcome, colon()), reason(rule.text), " ", el("small", joined(rule.id, weight))),
      Boolean(finding?.reason) && note(reason(finding.reason)),
      Boolean(finding?.quote) && el("p", el("mark", text(finding.quote))),
      doubts && el("p.doubt", doubts),
    ),
  );
}

const ruleList = (rules, trace) =>
  rules.length > 0 &&
  el(
    "ul.rules",
    rules.map((rule) => ruleItem(rule, trace)),
  );

function verdictLine(sample) {
  return [
    badge(sample.status),
    sample.category && el("span.chip", word(sample.category)),
    sample.verdict && el("span.chip", sample.verdict),
    sample.graders &&
      el(
        "span.chip.overruled",
        _("Marked by a colleague. The graders said: {verdict}", { verdict: word(sample.graders) }),
      ),
  ];
}

function markItem(mark) {
  const category = text(mark.own_category) || (mark.category && word(mark.category));
  return el(
    "li",
    el("strong", text(mark.reviewer) || _("A colleague")),
    colon(),
    joined(mark.verdict && word(mark.verdict), category),
    " ",
    el("small", joined(_("Run {run}", { run: mark.run }), when(mark.at))),
    Boolean(mark.note) && el("p.written", { dir: "auto" }, text(mark.note)),
  );
}

function markList(sample, trace) {
  const graders = el("li", el("strong", _("The graders")), colon(), word(gradersOf(sample)));
  return trace.marks && el("ul.marks", graders, trace.marks.map(markItem));
}
