// The chosen run at a glance, and where its failures cluster.

const tile = (label, ...children) => el("div.card.tile", el("h2", label), children);

function rateBar(rate) {
  return el("div.range", { "--low": rate.low, "--high": rate.high, "--value": rate.value }, el("i"), el("b"));
}

function rateTile({ rate }) {
  return tile(
    say("Pass rate", "通过率"),
    el("p.figure", { id: "pass-rate" }, rate ? rate.text : "–"),
    rate && rateBar(rate),
    note(
      rate
        ? say(`95% interval ${rate.interval}`, `95% 区间 ${rate.interval}`)
        : say("Nothing was graded", "没有任何评分"),
    ),
  );
}

function countsTile({ counts }) {
  const found = Object.entries(counts).filter(([, number]) => number);
  return tile(
    say("Answers passed", "通过的回答"),
    el("p.figure", count(counts.pass), el("small", ` / ${count(counts.pass + counts.fail)}`)),
    el(
      "div.stack",
      found.map(([status, number]) => el(`i.${status}`, { "--share": number })),
    ),
    note(joined(...found.map(([status, number]) => `${word(status)} ${count(number)}`))),
  );
}

function flipsTile({ comparison }) {
  if (!comparison) {
    return tile(
      say("Flips", "翻转"),
      el("p.figure", "–"),
      note(say("No earlier run to compare with", "还没有可对比的运行")),
    );
  }
  const part = (change, number) =>
    el(`span.${number ? change : "none"}`, count(number), el("small", ` ${word(change).toLowerCase()}`));
  return tile(
    say(`Since run ${comparison.baseline}`, `相比 Run ${comparison.baseline}`),
    el("p.figure", part("broke", comparison.broke), " ", part("fixed", comparison.fixed)),
    note(say(...comparison.noise)),
  );
}

function costTile({ cost, judge_cost }) {
  return tile(
    say("Cost of answers", "回答的费用"),
    el("p.figure", cost ? cost.total : el("span.none", say("Unknown", "未知"))),
    note(
      joined(
        cost && say(`${cost.thousand_text} for 1,000`, `每千个 ${cost.thousand_text}`),
        judge_cost && say(`Judging: ${judge_cost} more`, `评分另计 ${judge_cost}`),
      ),
    ),
  );
}

function drawSummary() {
  const run = state.run;
  fill(
    byId("summary"),
    el("p.eyebrow", joined(figures.name, when(run.started_at))),
    el("h1", say(...run.title)),
    el("p.lead", say(...run.summary)),
    figures.redacted &&
      el(
        "p.notice",
        say(
          "Redacted: this file holds results only, with no questions, answers or rules.",
          "已脱敏：本文件只有结果，不含问题、回答和规则。",
        ),
      ),
    run.cautions.map((caution) => el("p.caution", say(...caution))),
    el("div.tiles", rateTile(run), countsTile(run), flipsTile(run), costTile(run)),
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
      say(`${count(number)} in ${domainName(domain)}`, `${domainName(domain)} ${count(number)} 个`),
    ),
  );
}

function drawBloom() {
  const run = state.run;
  const other = run.counts.fail - CATEGORIES.reduce((sum, name) => sum + run.categories[name], 0);
  const most = Math.max(1, other, ...Object.values(run.categories));
  const baseline = runNumbered(run.comparison?.baseline);
  const earlier = (category) => {
    const number = baseline?.categories[category];
    return (
      number >= 0 &&
      el("small", { title: runLabel(baseline) }, say(` (was ${count(number)})`, `（之前 ${count(number)}）`))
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
    heading(say("Failures by Bloom category", "失败的 Bloom 分类"), say(...run.clusters)),
    CATEGORIES.map((name) =>
      cluster(name, word(name), run.categories[name], capital(say(...figures.category_help[name]))),
    ),
    other > 0 &&
      cluster(
        "none",
        say("No category", "未分类"),
        other,
        say("Such as an empty or cut-off answer.", "例如回答为空或被截断。"),
      ),
  );
}
