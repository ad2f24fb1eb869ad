// One case in one run, in full.

const opened = { run: null, place: null, sample: 0 };
const part = (title, ...children) => present(children).length > 0 && el("section", el("h3", title), children);
const passage = (index, look = "") => Boolean(index) && el(`div.text${look}`, { dir: "auto" }, text(index));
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
  return el("figure", src && el("img", { src, alt: text(caption) }), el("figcaption", text(caption)));
}

function promptPart(question) {
  const roles = {
    system: say("System", "系统"),
    user: say("User", "用户"),
    assistant: say("Assistant", "助手"),
    tool: say("Tool", "工具"),
  };
  return part(
    say("Prompt", "提示词"),
    question.turns.map(([role, index]) => labelled(roles[role], passage(index))),
    labelled(say("Attached", "附件"), question.attachments && el("div.attached", question.attachments.map(figure))),
    folded(say("Instructions round the problem", "题目外的说明模板"), question.template),
  );
}

function marksPart(sample, trace) {
  const item = (mark) =>
    el(
      "li",
      el("strong", text(mark.reviewer) || say("A colleague", "同事")),
      say(": ", "："),
      joined(mark.verdict && word(mark.verdict), mark.category && word(mark.category), text(mark.note)),
      " ",
      el("small", joined(`Run ${mark.run}`, when(mark.at))),
    );
  return (
    trace.marks &&
    part(
      say("Colleagues' marks", "同事的判定"),
      el(
        "ul.marks",
        el(
          "li",
          el("strong", say("The graders", "自动评分")),
          say(": ", "："),
          word(sample.graders ?? sample.status),
        ),
        trace.marks.map(item),
      ),
    )
  );
}

function programPart(sample, program) {
  return (
    sample.verdict &&
    part(
      say("Program", "程序"),
      facts([
        [say("Verdict", "判定"), sample.verdict],
        [
          say("Tests passed", "通过测试"),
          sample.tests_total ? `${sample.tests_passed} / ${sample.tests_total}` : null,
        ],
        [say("CPU time", "CPU 时间"), sample.cpu_ms >= 0 && `${count(sample.cpu_ms)} ms`],
        [say("Memory", "内存"), sample.memory_kb >= 0 && `${(sample.memory_kb / 1024).toFixed(1)} MB`],
        [say("First failure", "首个失败"), program && text(program.first_failure)],
        [say("Sandbox", "沙箱"), program && text(program.sandbox)],
      ]),
      program && [
        passage(program.message, ".code"),
        folded(say("What was tested", "被测代码"), program.code, ".code"),
      ],
    )
  );
}

function stepsPart(trace) {
  const kinds = {
    saw: say("Saw", "看到"),
    said: say("Said", "说"),
    called: say("Called", "调用"),
    got: say("Got", "得到"),
    changed: say("Changed", "改动"),
  };
  const step = ([kind, tool, index]) => {
    const label = [
      el("strong", joined(kinds[kind], text(tool))),
      " ",
      el("small", text(index).slice(0, 160)),
    ];
    return el("li", folded(label, index, ".code") || label);
  };
  return trace.steps && part(say("Steps", "步骤"), el("ol.steps", trace.steps.map(step)));
}

function usagePart(sample, trace) {
  const unknown = say("unknown", "未知");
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
  const title = say("Tokens and cost", "用量与费用");
  const headers = [
    say("In", "输入"),
    say("Cached", "缓存"),
    say("Out", "输出"),
    say("Time", "耗时"),
    say("Cost", "费用"),
  ];
  const rows = present([row(word("model"), sample.usage), row(word("judge"), sample.judge_usage)]);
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
      [say("Attempts", "尝试次数"), sample.attempts > 1 && sample.attempts],
      [say("Served by", "实际模型"), trace && text(trace.served_model)],
      [say("Finish reason", "结束原因"), trace && text(trace.finish_reason)],
    ]),
  );
}

function privateParts(sample, question, trace) {
  const panel = trace.judge_scores ?? [];
  return [
    Boolean(trace.why) && el("p.why", capital(text(trace.why))),
    part(
      say("Fault: neither a pass nor a failure", "故障：既不算通过，也不算失败"),
      passage(trace.fault),
      folded(say("The reply that could not be read", "无法解析的回复"), trace.fault_reply, ".code"),
    ),
    marksPart(sample, trace),
    promptPart(question),
    part(
      say("Answer", "回答"),
      folded(say("Reasoning, which is not graded", "推理过程（不参与评分）"), trace.reasoning),
      answerParts(trace),
    ),
    part(
      say("Rules", "规则"),
      ruleList(question.rules, trace),
      facts([
        [say("Score to pass", "及格分"), question.rules.length > 0 && question.pass_score],
        ...panel.map(([judge, score]) => [text(judge), Number(score.toFixed(1))]),
      ]),
      folded(say("Expected answer", "参考答案"), question.expected),
      folded(say("Tests", "测试"), question.asserts, ".code"),
    ),
  ];
}

function traceBody(run, place, cell) {
  const sample = cell.samples[opened.sample];
  const trace = figures.redacted ? null : traceOf(run, place).samples[opened.sample];
  const sampleButton = (each, index) =>
    button(
      "",
      `sample-${index}`,
      () => openTrace(run, place, index),
      { "aria-pressed": index === opened.sample },
      say(`Sample ${index + 1} `, `样本 ${index + 1} `),
      GLYPHS[each.status],
    );
  const flags = [
    sample.score !== undefined &&
      (sample.graders ? say("Their score ", "自动得分 ") : say("Score ", "得分 ")) +
        Number(sample.score.toFixed(1)),
    cell.not_comparable &&
      say(`Not comparable: ${cell.not_comparable}`, `不可比：${word(cell.not_comparable)}`),
    sample.cut_off && say("Cut off", "被截断"),
    sample.needs_review && say("Needs review", "需要复核"),
    sample.conflict && say("Marks conflict: the latest counts", "同事判定冲突，以最新的为准"),
  ];
  return el(
    "div.body",
    { tabindex: 0, "data-key": "body" },
    note(say(...run.title)),
    screeningNote([run]),
    cell.samples.length > 1 && el("div.segments", cell.samples.map(sampleButton)),
    el(
      "div.row",
      cell.change && changeBadge(cell.change),
      verdictLine(sample),
      present(flags).map((flag) => el("span.chip", flag)),
    ),
    trace
      ? privateParts(sample, questionOf(run, place), trace)
      : el(
          "p.notice",
          say(
            "The question, the answer and the rules are left out of this file.",
            "本文件不含问题、回答和规则。",
          ),
        ),
    programPart(sample, trace?.program),
    trace && stepsPart(trace),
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
  const labels = figures.redacted ? [] : (questionOf(run, place).labels ?? []).map((index) => text(index));
  const tool = (key, glyph, label, onclick) =>
    button(".icon", key, onclick, { title: label, "aria-label": label }, glyph);
  const stop = (each) =>
    el(
      "li",
      el("small", starred(each)),
      cellButton(each, place, () => openTrace(each, place), { "aria-current": each === run }),
    );
  fill(
    byId("trace"),
    el(
      "header",
      el(
        "div.row",
        el("h2", { id: "trace-title" }, id, " ", el("small", joined(domain, ...labels))),
        tool("previous", "↑", say("Previous case (K)", "上一个用例 (K)"), () => stepCase(-1)),
        tool("next", "↓", say("Next case (J)", "下一个用例 (J)"), () => stepCase(1)),
        tool("close", "✕", say("Close (Esc)", "关闭 (Esc)"), () => byId("trace").close()),
      ),
      el(
        "ol.strip",
        { "aria-label": say("This case in each run", "该用例在各次运行中的结果") },
        runsWith(place).map(stop),
      ),
    ),
    traceBody(run, place, run.cells[place]),
  );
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
  rememberPlace();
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
