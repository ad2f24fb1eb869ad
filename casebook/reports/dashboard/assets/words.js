// Messages in the reader's language, and the names of what the data holds as keys.

const CHINESE = new Map(Object.entries(figures.chinese));
const translated = (english) => (state.lang === "zh" && CHINESE.get(english)) || english;
const count = (number) => number.toLocaleString("en-US");

function _(message, values = {}) {
  return translated(message).replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);
}

function ngettext(one, many, n, values = {}) {
  return _(n === 1 || translated(one) !== one ? one : many, { n: count(n), ...values });
}

const reason = (index) => (state.lang === "zh" && block("chinese-reasons")[index]) || text(index);
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const listed = (parts) => present(parts).join(state.lang === "zh" ? "、" : ", ");
const sentenceGap = () => (state.lang === "zh" ? "" : " ");
const sentences = (...parts) => present(parts).join(sentenceGap());
const colon = () => (state.lang === "zh" ? "：" : ": ");
const capital = (words) => words.charAt(0).toUpperCase() + words.slice(1);
const when = (time) => `${time.slice(0, 16).replace("T", " ")} UTC`;
const domainName = (domain) => domain || _("No domain");
const starred = (run) => `${run.number}${run.screening_only ? "*" : ""}`;
const runName = (run) => _("Run {run}", { run: starred(run) });
const runNames = (runs) => listed(runs.map(starred));
const caseCount = (number) => ngettext("{n} case", "{n} cases", number);
const promptName = (run) => run.prompt_version && _("prompt {version}", { version: run.prompt_version });
// An app's release is labelled by either.
const versionOf = (run) => joined(run.prompt_version, run.environment);
const regradeName = (run) => run.regrade_of && _("regrade of run {run}", { run: run.regrade_of });

function day(time) {
  const locale = state.lang === "zh" ? "zh-CN" : "en-GB";
  return new Date(time).toLocaleDateString(locale, { day: "numeric", month: "short", timeZone: "UTC" });
}

function judgesName(run) {
  if (run.peers) return _("judged by its peers");
  return run.judges.length > 0 && _("judged by {judges}", { judges: listed(run.judges) });
}

function modeName(mode) {
  const names = { model: _("Model mode"), repair: _("Repair mode"), agent: _("Agent mode") };
  return names[mode];
}

function runLabel(run) {
  return joined(
    runName(run),
    versionOf(run),
    run.short_name,
    regradeName(run),
    run.selection && _("some cases"),
    run.damaged && _("journal changed"),
  );
}

function runTitle(run) {
  return joined(
    runName(run),
    run.model,
    promptName(run),
    run.environment,
    run.mode !== "model" && modeName(run.mode),
    run.frozen && _("frozen as {name}", { name: run.frozen }),
    regradeName(run),
    judgesName(run),
  );
}

const WORDS_BY_KEY = {
  pass: () => _("Pass"),
  fail: () => _("Fail"),
  agree: () => _("Agree"),
  ungraded: () => _("Ungraded"),
  undecided: () => _("Undecided"),
  excluded: () => _("Excluded"),
  "bad case": () => _("Bad case"),
  fixed: () => _("Fixed"),
  broke: () => _("Broke"),
  flaky: () => _("Flaky"),
  Facts: () => _("Facts"),
  Relations: () => _("Relations"),
  Procedures: () => _("Procedures"),
  Meta: () => _("Meta"),
  "new case": () => _("new case"),
  "question edited": () => _("question edited"),
  "rules edited": () => _("rules edited"),
  "marked as a bad case": () => _("marked as a bad case"),
  "ungraded in this run": () => _("ungraded in this run"),
  "ungraded in the baseline": () => _("ungraded in the baseline"),
  "undecided in this run": () => _("undecided in this run"),
  "undecided in the baseline": () => _("undecided in the baseline"),
  "not in this run": () => _("not in this run"),
};
const word = (key) => WORDS_BY_KEY[key]?.() ?? key;

// A setting that differs between two runs or two boards, or that caused a flip.
function settingName(key) {
  const names = {
    cases: _("the cases"),
    model: _("the model"),
    prompt: _("the prompt"),
    prompt_version: _("the prompt version"),
    system_prompt: _("the prompt's text"),
    system_prompts: _("the prompt's text"),
    template: _("the instructions round coding problems"),
    environment: _("the environment"),
    judge: _("the judge"),
    judging: _("the judge"),
    sampling: _("the sampling settings"),
    rules: _("the rules"),
    language: _("the programming language"),
    time_limit: _("the time limit"),
    scenario: _("the scenario"),
    attempts: _("the number of attempts"),
    budget: _("the budget"),
  };
  return names[key] ?? key;
}

function causeName(key) {
  const names = {
    judge: _("the judge, not the answer"),
    rules: _("the edited rules"),
    mark: _("a colleague's mark, as the graders' verdict is unchanged"),
    flaky: _("a case known to be flaky"),
    chance: _("chance, as nothing changed"),
    several: _("one of several changes"),
  };
  return names[key] ?? settingName(key);
}

const CATEGORY_HELP = {
  Facts: () => _("Got a fact wrong or left it out. Try giving it the source, or a model that knows more."),
  Relations: () => _("Linked facts wrongly, in meaning, logic or time. Try asking it to reason first."),
  Procedures: () =>
    _("Slipped in a method, a sum or a format. Try listing the steps, or showing an example."),
  Meta: () => _("Was sure when it should not be. Try telling it when to doubt, warn or ask."),
};
const CATEGORIES = Object.keys(CATEGORY_HELP);
