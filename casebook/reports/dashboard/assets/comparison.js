// Any two runs compared. These are the rules of analysis/flips.py, and a test holds the two together.

const SIGNIFICANT = 0.05;
const CAUSE_OF = {
  model: "model",
  prompt_version: "prompt",
  system_prompt: "prompt",
  environment: "environment",
  sampling: "sampling",
};
const comparisons = new Map();

const cellsOf = (run) => new Map(Object.entries(run.cells).map(([place, cell]) => [Number(place), cell]));
const gradersOf = (sample) => sample.graders ?? sample.status;
const isGraded = (status) => status === "pass" || status === "fail";
const shareAnswers = (first, second) => first.place_in_time[0] === second.place_in_time[0];

// McNemar's exact two-sided test: how often chance alone would split the flips this unevenly.
function mcnemar(fixed, broke) {
  const flips = fixed + broke;
  let [logChance, tail] = [-flips * Math.LN2, 0];
  for (let taken = 0; taken <= Math.min(fixed, broke); taken++) {
    tail += Math.exp(logChance);
    logChance += Math.log((flips - taken) / (taken + 1));
  }
  return Math.min(1, 2 * tail);
}

// For each case of the baseline, by its place in `run`, the place that it had: an id may have changed.
function formerPlaces(baseline, run) {
  const alone = (own, other) => {
    const places = new Map();
    for (const [place, { version }] of cellsOf(own))
      if (!other.cells[place]) places.set(`${version}`, places.has(`${version}`) ? null : place);
    return places;
  };
  const former = new Map([...cellsOf(baseline).keys()].map((place) => [place, place]));
  if (baseline.selection && run.selection) return former;
  const heirs = alone(run, baseline);
  for (const [version, place] of alone(baseline, run)) {
    const heir = heirs.get(version) ?? null;
    if (place !== null && heir !== null) former.set(heir, place).delete(place);
  }
  return former;
}

function whyNotComparable(before, after, regraded) {
  if (!before) return "new case";
  if (before.version[0] !== after.version[0]) return "question edited";
  if (before.version[1] !== after.version[1] && !regraded) return "rules edited";
  for (const [{ state }, where] of [
    [after, "this run"],
    [before, "the baseline"],
  ]) {
    if (state === "excluded") return "marked as a bad case";
    if (state === "ungraded" || state === "undecided") return `${state} in ${where}`;
  }
  return null;
}

function otherTerms(before, after) {
  const [old, now] = [before.terms, after.terms];
  if (!old || !now || [0, 1].some((part) => before.version[part] !== after.version[part])) return [];
  return [old[0] !== now[0] && "language", old[1] && now[1] && old[1] !== now[1] && "time_limit"].filter(
    Boolean,
  );
}

function changedSettings(baseline, run, pairs) {
  const [old, now] = [baseline.setup, run.setup];
  const bothSetApart = (name) => old[name] && now[name] && old[name] !== now[name];
  const anyCase = (part) => pairs.some(([before, after]) => before.version[part] !== after.version[part]);
  const sameVersion = baseline.prompt_version === run.prompt_version;
  const differs = {
    model: old.model !== now.model,
    prompt_version: !sameVersion,
    system_prompt:
      sameVersion && (old.prompt_text !== now.prompt_text || bothSetApart("template") || anyCase(2)),
    environment: baseline.environment !== run.environment,
    judge: bothSetApart("judge"),
    sampling: old.sampling !== now.sampling,
    rules: shareAnswers(baseline, run) && anyCase(1),
  };
  const terms = new Set(pairs.flatMap((pair) => otherTerms(...pair)));
  return [...Object.keys(differs).filter((name) => differs[name]), ...[...terms].sort()];
}

// Whether the case, as it last stood before `run`, has both passed and failed with nothing changed.
function isKnownFlaky(place, run) {
  const [seen, flaky] = [new Map(), new Set()];
  let latest;
  for (const { cells, setup } of figures.runs.filter((each) => each.number < run.number)) {
    const cell = cells[place];
    for (const { status } of cell?.samples.filter((sample) => isGraded(gradersOf(sample))) ?? []) {
      latest = `${cell.version.slice(0, 2)}`;
      if (!isGraded(status)) continue;
      const trial = `${setup.trial} ${cell.version} ${cell.terms?.[2]}`;
      if (!seen.has(trial)) seen.set(trial, status);
      if (seen.get(trial) !== status) flaky.add(latest);
    }
  }
  return flaky.has(latest);
}

function likelyCause({ baseline, run, changed }, { place, was }) {
  const [before, after] = [baseline.cells[was], run.cells[place]];
  const alike = (of) =>
    new Set([before, after].map((cell) => `${[...new Set(cell.samples.map(of))].sort()}`)).size === 1;
  if (alike(gradersOf)) return "mark";
  const terms = otherTerms(before, after);
  const sameVerdict = before.samples[0].verdict === after.samples[0].verdict;
  if (alike((sample) => sample.answer)) {
    if (terms.length) return terms[0];
    if (before.version[1] !== after.version[1]) return "rules";
    return sameVerdict ? "judge" : "flaky";
  }
  if (isKnownFlaky(place, run)) return "flaky";
  const shared = ["prompt_text", "template"].some((name) => baseline.setup[name] !== run.setup[name]);
  const named = changed.filter((name) => shared || name !== "system_prompt");
  const causes = new Set([...named.map((name) => CAUSE_OF[name]).filter(Boolean), ...terms]);
  if (before.version[2] !== after.version[2]) causes.add("prompt");
  if (run.setup.supplied && !causes.size) causes.add("model");
  if (changed.includes("judge") && sameVerdict) causes.add("judge");
  return causes.size > 1 ? "several" : ([...causes][0] ?? "chance");
}

function findFlips(baseline, run) {
  const former = formerPlaces(baseline, run);
  const own = [...cellsOf(run)].filter(([, cell]) => !cell.synthetic);
  const after = own.length ? new Map(own) : cellsOf(run);
  const before = (place) => baseline.cells[former.get(place)];
  const [changes, apart] = [new Map(), new Map()];
  for (const [place, cell] of after) {
    const why = whyNotComparable(before(place), cell, shareAnswers(baseline, run));
    if (why) apart.set(place, why);
    else if ([before(place).state, cell.state].includes("flaky")) changes.set(place, "flaky");
    else if (before(place).state !== cell.state)
      changes.set(place, cell.state === "pass" ? "fixed" : "broke");
  }
  const comparable = after.size - apart.size;
  for (const place of run.selection ? [] : former.keys())
    if (!after.has(place) && !before(place).synthetic) apart.set(place, "not in this run");
  const asked = figures.confirmations[`${baseline.number}-${run.number}`] ?? {};
  const [broke, fixed, flaky] = ["broke", "fixed", "flaky"].map((change) =>
    [...changes.keys()]
      .filter((place) => changes.get(place) === change)
      .map((place) => ({ place, was: former.get(place), change, confirmation: asked[place] })),
  );
  const pairs = [...after].filter(([place]) => before(place)).map(([place, cell]) => [before(place), cell]);
  return {
    ...{ baseline, run, broke, fixed, flaky, changes, apart, comparable },
    flips: [...broke, ...fixed],
    changed: changedSettings(baseline, run, pairs),
    sameSamples: !apart.size && pairs.every(([old, now]) => isLikeForLike(old, now)),
    p: mcnemar(fixed.length, broke.length),
  };
}

function isLikeForLike(before, after) {
  const graded = ({ samples }) => samples.filter((sample) => isGraded(sample.status)).length;
  return graded(before) === graded(after);
}

function compare(baseline, run) {
  const key = `${baseline.number}-${run.number}`;
  if (!comparisons.has(key)) comparisons.set(key, findFlips(baseline, run));
  return comparisons.get(key);
}

function ownComparison(run) {
  const baseline = runNumbered(run.baseline);
  return baseline ? compare(baseline, run) : null;
}

// The chosen run may have been set against any other.
const comparisonOf = (run) =>
  run === state.run && state.against ? compare(state.against, run) : ownComparison(run);
