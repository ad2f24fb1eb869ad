// One case in one run, in full.

const opened = { run: null, place: null, sample: 0 };
const part = (title, ...children) => present(children).length > 0 && el("section", el("h3", title), children);
const passage = (index, look = "") => Boolean(index) && el(`div.text${look}`, { dir: "auto" }, text(index));
const reasonPassage = (index, look = "") =>
  Boolean(index) && el(`div.text${look}`, { dir: "auto" }, reason(index));
const labelled = (label, body) => body && el("div.turn", el("h4", label), body);
const folded = (label, index, look) =>
  Boolean(index) &&
  el("details", { open: state.printing ? "" : null }, el("summary", label), passage(index, look));

function facts(pairs) {
  const known = pairs.filter(([, value]) => value || value === 0);
  return (
    known.length > 0 &&
    el(
      "dl.facts",
      known.map(([label, value]) => el("div", el("dt", label), el("dd", value))),
    )
  );
}

function figure([caption, picture]) {
  const src = picture !== null && block(`picture-${picture}`);
  const onclick = ({ currentTarget: zoom }) => (zoom.ariaPressed = zoom.ariaPressed !== "true");
  const zoom = { "aria-pressed": false, title: _("Larger or smaller") };
  const image =
    src && button(".zoom", `picture-${picture}`, onclick, zoom, el("img", { src, alt: text(caption) }));
  return el("figure", image, el("figcaption", text(caption)));
}

function promptPart(question) {
  const roles = {
    system: _("System"),
    user: _("User"),
    assistant: _("Assistant"),
    tool: _("Tool"),
  };
  return part(
    _("Prompt"),
    question.turns.map(([role, index]) => labelled(roles[role], passage(index))),
    labelled(_("Attached"), question.attachments && el("div.attached", question.attachments.map(figure))),
    question.inexact &&
      el(
        "p.caution",
        _(
          "The problem's files have changed or gone since this run, so the model read other words than these.",
        ),
      ),
  );
}

function programPart(sample, program) {
  return (
    sample.verdict &&
    part(
      _("Running the code"),
      facts([
        [_("Verdict"), sample.verdict],
        [_("Tests passed"), sample.tests_total ? `${sample.tests_passed} / ${sample.tests_total}` : null],
        [_("CPU time"), sample.cpu_ms >= 0 && `${count(sample.cpu_ms)} ms`],
        [_("Memory"), sample.memory_kb >= 0 && `${(sample.memory_kb / 1024).toFixed(1)} MB`],
        [_("First failure"), program && reason(program.first_failure)],
        [_("Sandbox"), program && text(program.sandbox)],
      ]),
      program && [
        reasonPassage(program.message, ".code"),
        folded(_("What was tested"), program.code, ".code"),
      ],
    )
  );
}

function stepsPart(trace) {
  const kinds = {
    saw: _("Saw"),
    said: _("Said"),
    called: _("Called"),
    got: _("Got"),
    changed: _("Changed"),
  };
  const step = ([kind, tool, index]) => {
    const label = [
      el("strong", joined(kinds[kind], text(tool))),
      " ",
      el("small", text(index).slice(0, 160)),
    ];
    return el("li", folded(label, index, ".code") || label);
  };
  return trace.steps && part(_("Steps"), el("ol.steps", trace.steps.map(step)));
}

function usagePart(sample, trace) {
  const unknown = _("unknown");
  const tokens = (number) => (number === undefined ? unknown : count(number));
  const row = (label, usage) =>
    usage &&
    el(
      "tr",
      el("th", { scope: "row" }, label),
      [usage.input_tokens, usage.cached_tokens, usage.output_tokens].map((number) =>
        el("td.number", tokens(number)),
      ),
      el("td.number", usage.latency_ms === undefined ? unknown : `${(usage.latency_ms / 1000).toFixed(2)} s`),
      el(
        "td.number",
        usage.cost_usd === undefined
          ? unknown
          : `$${usage.cost_usd.toLocaleString("en-US", { maximumSignificantDigits: 3 })}`,
      ),
    );
  const title = _("Tokens and cost");
  const headers = [_("In"), _("Cached"), _("Out"), _("Time"), _("Cost")];
  const rows = present([row(_("Model"), sample.usage), row(_("Judge"), sample.judge_usage)]);
  return part(
    title,
    rows.length > 0 &&
      scrolling(
        title,
        el(
          "table.plain",
          el(
            "thead",
            el(
              "tr",
              el("td"),
              headers.map((name) => column(".number", name)),
            ),
          ),
          el("tbody", rows),
        ),
      ),
    facts([
      [_("Attempts"), sample.attempts > 1 && sample.attempts],
      [_("Served by"), trace && text(trace.served_model)],
      [_("Finish reason"), trace && text(trace.finish_reason)],
    ]),
  );
}

function privateParts(sample, question, trace) {
  const panel = trace.judge_scores ?? [];
  return [
    Boolean(trace.why) && el("p.why", capital(reason(trace.why))),
    part(
      _("Fault: neither a pass nor a failure"),
      reasonPassage(trace.fault),
      folded(_("The reply that could not be read"), trace.fault_reply, ".code"),
    ),
    part(_("Colleagues' marks"), markList(sample, trace)),
    promptPart(question),
    part(_("Answer"), folded(_("Reasoning, which is not graded"), trace.reasoning), answerParts(trace)),
    part(
      _("Rules"),
      ruleList(question.rules, trace),
      facts([
        [_("Score to pass"), question.rules.length > 0 && question.pass_score],
        ...panel.map(([judge, score]) => [text(judge), Number(score.toFixed(1))]),
      ]),
      folded(_("Expected answer"), question.expected),
      folded(_("Tests"), question.asserts, ".code"),
    ),
  ];
}

function leftOutOfTrace() {
  const words = figures.redacted
    ? _("The question, the answer and the rules are left out of this file.")
    : _("This run's answers are left out to keep the page small. Ask for a page written with --all.");
  return el("p.notice", words);
}

function goToMarkForm() {
  const first = byId("trace").querySelector(".mark-form button");
  first.scrollIntoView({ block: "center" });
  first.focus();
}

function traceBody(run, place, cell) {
  const sample = cell.samples[opened.sample];
  const trace = isTraced(run) ? traceOf(run, place).samples[opened.sample] : null;
  const comparison = comparisonOf(run);
  const [change, apart] = [comparison?.changes.get(place), comparison?.apart.get(place)];
  const score = Number(sample.score?.toFixed(1));
  const sampleButton = (each, index) =>
    button(
      "",
      `sample-${index}`,
      () => openTrace(run, place, index),
      { "aria-pressed": index === opened.sample },
      _("Sample {number}", { number: index + 1 }),
      " ",
      GLYPHS[each.status],
    );
  const flags = [
    sample.score !== undefined &&
      (sample.graders ? _("Their score {score}", { score }) : _("Score {score}", { score })),
    apart && _("Not comparable: {reason}", { reason: word(apart) }),
    sample.cut_off && _("Cut off"),
    sample.needs_review && _("Needs review"),
    sample.conflict && _("Marks conflict: the latest counts"),
  ];
  return el(
    "div.body",
    { tabindex: 0, "data-key": "body" },
    note(runTitle(run)),
    screeningNote([run]),
    cell.samples.length > 1 && el("div.segments", cell.samples.map(sampleButton)),
    el(
      "div.row",
      change && changeBadge(change),
      verdictLine(sample),
      present(flags).map((flag) => el("span.chip", flag)),
      trace && button(".link.dispute", "dispute", goToMarkForm, _("Disagree? Give your verdict")),
    ),
    trace ? privateParts(sample, questionOf(run, place), trace) : leftOutOfTrace(),
    programPart(sample, trace?.program),
    trace && stepsPart(trace),
    trace && markForm(sample),
    usagePart(sample, trace),
  );
}

const runsWith = (place) =>
  peers()
    .reverse()
    .filter((run) => run.cells[place]);

function drawTrace() {
  const { run, place } = opened;
  const { id, domain } = figures.cases[place];
  const labels = !isTraced(run) ? [] : (questionOf(run, place).labels ?? []).map((index) => text(index));
  const tool = (key, glyph, label, onclick) =>
    button(".icon", key, onclick, { title: label, "aria-label": label }, glyph);
  const stop = (each) =>
    el(
      "li",
      el("small", starred(each)),
      cellButton(each, place, () => openTrace(each, place), { "aria-current": each === run }),
    );
  const scrolled = byId("trace").querySelector(".body")?.scrollTop;
  fill(
    byId("trace"),
    el(
      "header",
      el(
        "div.row",
        el("h2", { id: "trace-title" }, id, " ", el("small", joined(domain, ...labels))),
        tool("previous", "↑", _("Previous case (K)"), () => stepCase(-1)),
        tool("next", "↓", _("Next case (J)"), () => stepCase(1)),
        tool("close", "✕", _("Close (Esc)"), () => byId("trace").close()),
      ),
      el("ol.strip", { "aria-label": _("This case in each run") }, nearest(runsWith(place), run).map(stop)),
    ),
    traceBody(run, place, run.cells[place]),
    el("div.marks-bar"),
  );
  drawMarksBar();
  byId("trace").querySelector(".body").scrollTop = scrolled;
}

function openTrace(run, place, sample) {
  const telling = Math.max(
    0,
    run.cells[place].samples.findIndex((each) => each.status === "fail"),
  );
  Object.assign(opened, { run, place, sample: sample ?? telling });
  drawTrace();
  const dialog = byId("trace");
  const wasOpen = dialog.open;
  if (!wasOpen) dialog.showModal();
  if (!wasOpen || !dialog.contains(document.activeElement)) dialog.querySelector(".body").focus();
  dialog.querySelector(".body").scrollTop = 0;
  rememberView();
}

function stepCase(by) {
  const place = grid.places[grid.places.indexOf(opened.place) + by];
  if (place !== undefined) openTrace(opened.run.cells[place] ? opened.run : runsWith(place)[0], place);
}

function stepTraceRun(by) {
  const runs = runsWith(opened.place);
  const run = runs[runs.indexOf(opened.run) + by];
  if (run) openTrace(run, opened.place);
}
