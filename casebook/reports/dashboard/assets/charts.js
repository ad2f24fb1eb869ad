// Pass rate over runs, and cost against pass rate. Both are drawn at their real width, so text keeps its size.

const PLOT = { left: 44, right: 16, top: 22, bottom: 62, height: 320 };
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
    { x: (PLOT.left + width - PLOT.right) / 2, y: PLOT.height - 16 },
    axisTitle,
  );
  const frame = { viewBox: `0 0 ${width} ${PLOT.height}`, role: "group", "aria-label": label };
  return shape("svg.plot", frame, rules, title, marks);
}

const tick = (x, label, style = "", line = 0) =>
  shape(`text.tick${style}`, { x, y: heightOf(0) + 20 + 17 * line }, label);

// A run's rate with its interval. It is a button that chooses the run.
function point(run, x, radius, details, ...children) {
  const [low, y, high] = [run.rate.low, run.rate.value, run.rate.high].map(heightOf);
  const label = joined(
    runLabel(run),
    when(run.started_at),
    `${run.rate.text} (${run.rate.interval})`,
    details,
  );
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
      tabindex: run === state.run || peers().length <= MOST_COLUMNS ? 0 : -1,
      "data-key": `point-${run.number}`,
      onclick: () => chooseRun(run),
      onkeydown,
    },
    shape("title", label),
    (radius > 3 || run === state.run) &&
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
    runs.some((run) => run.selection) && el("li", el("span.swatch.hollow"), _("some cases only")),
  );
}

// One line of labels under the chart, each spanning the neighbouring runs that share it.
function spans(runs, step, labelOf, line) {
  const groups = [];
  runs.forEach((run, index) => {
    if (groups.at(-1)?.label === labelOf(run)) groups.at(-1).end++;
    else groups.push({ label: labelOf(run), start: index, end: index + 1 });
  });
  // From the newest back, so that where labels would collide the older one gives way.
  let taken = Infinity;
  return groups.reverse().map(({ label, start, end }) => {
    const [from, to] = [start, end].map((index) => PLOT.left + step * index);
    const room = Math.max(7, Math.floor((to - from) / 7));
    const words = label.length > room ? `${label.slice(0, room - 1)}…` : label;
    const half = [...words].reduce((sum, letter) => sum + (letter > "\u2e7f" ? 6 : 3.4), 3);
    const x = Math.min((from + to) / 2, PLOT.left + step * runs.length + PLOT.right - half);
    const fits = label && x + half <= taken && x - half >= 0;
    if (fits) taken = x - half;
    const edge =
      line === 1 &&
      start > 0 &&
      to - from > 24 &&
      shape("line.edge", { x1: from, x2: from, y1: PLOT.top, y2: heightOf(0) + 40 });
    return [
      edge,
      fits && tick(x, [words, words !== label && shape("title", label)], line === 1 ? ".version" : "", line),
    ];
  });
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
  const unrated = runs.filter((run) => !run.rate).map(starred);
  const regrades = runs.filter((run) => run.regrade_of).map(starred);
  const versioned = runs.some(versionOf);
  const labels = [
    versioned && spans(runs, step, versionOf, 1),
    spans(runs, step, (run) => day(run.started_at), versioned ? 2 : 1.2),
  ];
  const title = _("Pass rate over runs");
  fill(
    section,
    heading(
      title,
      sentences(
        versioned
          ? _("Under each run's number are its prompt version or environment, and its date.")
          : _("Under each run's number is its date."),
        _("Choose a point to see its run."),
      ),
    ),
    plot(title, width, "", band, ticks, labels, lines, points),
    legend(runs),
    note(
      _(
        "A whisker is a 95% interval: where the rate would probably fall on many more cases like these. More cases shorten it.",
      ),
    ),
    regrades.length > 0 &&
      note(_("Runs that graded earlier answers again: {runs}", { runs: listed(regrades) })),
    unrated.length > 0 && note(_("Runs not drawn, as nothing was graded: {runs}", { runs: listed(unrated) })),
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
  const unit = _("for 1,000 answers");
  const chosenOnTop = runs.toSorted((a, b) => (a === state.run) - (b === state.run));
  const points = chosenOnTop.map((run) => {
    const x = across(run.cost.thousand);
    const number = shape("text.number", { x, y: heightOf(run.rate.value) + 3.5 }, starred(run));
    return point(run, x, 10, `${run.cost.thousand_text} ${unit}`, number);
  });
  const ticks = scale.ticks.map((cost) => tick(across(cost), `$${Number(cost.toPrecision(3))}`));
  const axis = joined(_("Cost for 1,000 answers"), scale.logarithmic && _("log scale"));
  return plot(title, width, axis, ticks, points);
}

function drawCost() {
  const section = byId("cost");
  const rated = nearest(peers(), state.run).filter((run) => run.rate);
  const priced = rated.filter((run) => run.cost);
  const unknown = rated.filter((run) => !run.cost);
  const title = _("Cost against pass rate");
  fill(
    section,
    heading(title, _("Each circle is a run. Up and to the left is better.")),
    priced.length
      ? [costPlot(title, plotWidth(section), priced), legend(priced)]
      : empty(_("No graded run has a known cost. A model's price can be set in casebook.toml.")),
    unknown.length > 0 &&
      note(_("Runs not drawn, as the cost is unknown: {runs}", { runs: runNames(unknown) })),
    peers().length > MOST_COLUMNS &&
      note(_("Only the {number} runs nearest to the chosen one are shown.", { number: MOST_COLUMNS })),
    screeningNote(priced),
  );
}
