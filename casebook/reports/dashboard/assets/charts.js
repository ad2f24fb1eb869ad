// Pass rate over runs, and cost against pass rate. Both are drawn at their real width, so text keeps its size.

const PLOT = { left: 44, right: 16, top: 22, bottom: 46, height: 300 };
const heightOf = (rate) => PLOT.top + (1 - rate) * (PLOT.height - PLOT.top - PLOT.bottom);

function plotWidth(section) {
  const padding = parseFloat(getComputedStyle(section).paddingLeft);
  return state.printing ? 680 : Math.max(260, section.clientWidth - 2 * padding);
}

function plot(label, width, axisTitle, ...marks) {
  const rules = [0, 0.25, 0.5, 0.75, 1].map((rate) => [
    shape("line.rule", { x1: PLOT.left, x2: width - PLOT.right, y1: heightOf(rate), y2: heightOf(rate) }),
    shape("text.tick.end", { x: PLOT.left - 8, y: heightOf(rate) + 4 }, `${rate * 100}%`),
  ]);
  const title = shape(
    "text.tick",
    { x: (PLOT.left + width - PLOT.right) / 2, y: PLOT.height - 4 },
    axisTitle,
  );
  const frame = { viewBox: `0 0 ${width} ${PLOT.height}`, role: "group", "aria-label": label };
  return shape("svg.plot", frame, rules, title, marks);
}

const tick = (x, label, style = "") => shape(`text.tick${style}`, { x, y: heightOf(0) + 20 }, label);

// A run's rate with its interval. It is a button that chooses the run.
function point(run, x, radius, details, ...children) {
  const [low, y, high] = [run.rate.low, run.rate.value, run.rate.high].map(heightOf);
  const label = joined(runLabel(run), `${run.rate.text} (${run.rate.interval})`, details);
  const look = `${run === state.run ? ".chosen" : ""}${run.selection ? ".hollow" : ""}`;
  const onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    chooseRun(run);
  };
  return shape(
    `g.point.${colourOf(run.model)}${look}`,
    {
      role: "button",
      tabindex: 0,
      "data-key": `point-${run.number}`,
      onclick: () => chooseRun(run),
      onkeydown,
    },
    shape("title", label),
    shape("path.whisker", { d: `M${x} ${low}V${high}M${x - 4} ${low}h8M${x - 4} ${high}h8` }),
    shape("circle.halo", { cx: x, cy: y, r: radius + 5 }),
    shape("circle.dot", { cx: x, cy: y, r: radius }),
    children,
  );
}

function legend(runs) {
  const models = [...new Set(runs.map((run) => run.model))];
  return el(
    "ul.legend",
    models.map((model) => el("li", swatch(model), model)),
    runs.some((run) => run.selection) &&
      el("li", el("span.swatch.hollow"), say("some cases only", "仅部分用例")),
  );
}

function drawTrend() {
  const section = byId("trend");
  const runs = peers();
  const width = plotWidth(section);
  const step = (width - PLOT.left - PLOT.right) / runs.length;
  const across = (run) => PLOT.left + step * (runs.indexOf(run) + 0.5);
  const rated = runs.filter((run) => run.rate);
  const lines = MODELS.map((model) => {
    const whole = rated.filter((run) => run.model === model && !run.selection);
    const points = whole.map((run) => `${across(run)},${heightOf(run.rate.value)}`).join(" ");
    return whole.length > 1 && shape(`polyline.line.${colourOf(model)}`, { points });
  });
  const every = Math.ceil(26 / step);
  const ticks = runs
    .filter((run, index) => (index - runs.indexOf(state.run)) % every === 0)
    .map((run) => tick(across(run), starred(run), run === state.run ? ".strong" : ""));
  const value = (run) =>
    (step > 40 || run === state.run) &&
    shape("text.value", { x: across(run), y: heightOf(run.rate.high) - 7 }, run.rate.text);
  const points = rated.map((run) => point(run, across(run), step > 16 ? 5 : 3, null, value(run)));
  const breadth = Math.min(step, 52);
  const band = shape("rect.band", {
    x: across(state.run) - breadth / 2,
    y: 0,
    width: breadth,
    height: heightOf(0) + 28,
    rx: 8,
  });
  const unrated = runs.filter((run) => !run.rate).map((run) => `Run ${run.number}`);
  const regrades = runs.filter((run) => run.regrade_of).map((run) => `Run ${run.number}`);
  const title = say("Pass rate over runs", "各次运行的通过率");
  fill(
    section,
    heading(
      title,
      say(
        "Whiskers are 95% intervals. Choose a point to see its run.",
        "竖线为 95% 区间。点选一个点即可查看该次运行。",
      ),
    ),
    plot(title, width, say("Run", "运行"), band, ticks, lines, points),
    legend(runs),
    regrades.length > 0 &&
      note(say("Earlier answers, graded again: ", "对已有回答重新评分："), regrades.join(", ")),
    unrated.length > 0 &&
      note(say("Not drawn, as nothing was graded: ", "没有任何评分，未绘出："), unrated.join(", ")),
    screeningNote(runs),
  );
}

// Prices span orders of magnitude, so a wide spread gets a logarithmic axis, unless something was free.
function costScale(costs, ticksWanted) {
  const [least, most] = [Math.min(...costs), Math.max(...costs)];
  if (least > 0 && most / least > 10) {
    const [from, to] = [Math.floor(Math.log10(least)), Math.ceil(Math.log10(most))];
    const ticks = Array.from({ length: to - from + 1 }, (_, index) => 10 ** (from + index));
    return { ticks, logarithmic: true, share: (cost) => (Math.log10(cost) - from) / (to - from) };
  }
  const rough = (most || 1) / ticksWanted;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((times) => times * unit >= rough);
  const steps = Math.ceil((most || 1) / step);
  const ticks = Array.from({ length: steps + 1 }, (_, index) => index * step);
  return { ticks, logarithmic: false, share: (cost) => cost / (steps * step) };
}

function costPlot(title, width, runs) {
  const scale = costScale(
    runs.map((run) => run.cost.thousand),
    width < 420 ? 3 : 5,
  );
  const across = (cost) => PLOT.left + 16 + scale.share(cost) * (width - PLOT.left - PLOT.right - 32);
  const unit = say("for 1,000 answers", "每千个回答");
  const chosenOnTop = runs.toSorted((a, b) => (a === state.run) - (b === state.run));
  const points = chosenOnTop.map((run) => {
    const x = across(run.cost.thousand);
    const number = shape("text.number", { x, y: heightOf(run.rate.value) + 3.5 }, starred(run));
    return point(run, x, 10, `${run.cost.thousand_text} ${unit}`, number);
  });
  const ticks = scale.ticks.map((cost) => tick(across(cost), `$${Number(cost.toPrecision(3))}`));
  const axis = joined(
    say(`Cost ${unit}`, `${unit}的费用`),
    scale.logarithmic && say("log scale", "对数刻度"),
  );
  return plot(title, width, axis, ticks, points);
}

function drawCost() {
  const section = byId("cost");
  const rated = peers().filter((run) => run.rate);
  const priced = rated.filter((run) => run.cost);
  const unknown = rated.filter((run) => !run.cost).map((run) => `Run ${run.number}`);
  const title = say("Cost against pass rate", "费用与通过率");
  fill(
    section,
    heading(
      title,
      say("Each circle is a run. Up and to the left is better.", "每个圆是一次运行，越靠左上越好。"),
    ),
    priced.length
      ? [costPlot(title, plotWidth(section), priced), legend(priced)]
      : empty(
          say(
            "No graded run has a known cost. A model's price can be set in casebook.toml.",
            "已评分的运行都没有已知费用。可以在 casebook.toml 中设置模型价格。",
          ),
        ),
    unknown.length > 0 &&
      note(say("Not drawn, as the cost is unknown: ", "费用未知，未绘出："), unknown.join(", ")),
    screeningNote(priced),
  );
}
