// Answers with their differences and their quotes marked, and the rules that they kept or broke.

const MOST_PAIRS = 2_000_000;
// Chinese and Japanese have no spaces, so each of their characters is a word.
const WORDS =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{N}\p{M}_])+ ?|\s+|[^]/gu;
const LINES = /[^\n]*\n|[^\n]+/g;

// Which pieces of each list belong to a longest common subsequence, or null if that would take too long.
function commonPieces(first, second) {
  const kept = [first, second].map((pieces) => new Uint8Array(pieces.length));
  let [start, endA, endB] = [0, first.length, second.length];
  for (; start < endA && start < endB && first[start] === second[start]; start++)
    kept[0][start] = kept[1][start] = 1;
  while (endA > start && endB > start && first[endA - 1] === second[endB - 1])
    kept[0][--endA] = kept[1][--endB] = 1;
  const [a, b] = [first.slice(start, endA), second.slice(start, endB)];
  if (a.length * b.length > MOST_PAIRS) return null;
  const width = b.length + 1;
  const longest = new Uint16Array((a.length + 1) * width);
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1, at = i * width + j; j >= 0; j--, at--) {
      longest[at] =
        a[i] === b[j] ? longest[at + width + 1] + 1 : Math.max(longest[at + width], longest[at + 1]);
    }
  }
  for (let i = 0, j = 0; i < a.length && j < b.length;) {
    if (a[i] === b[j]) kept[0][start + i++] = kept[1][start + j++] = 1;
    else if (longest[(i + 1) * width + j] >= longest[i * width + j + 1]) i++;
    else j++;
  }
  return kept;
}

// A stray "the" or comma between two changes is part of the change.
function changedRanges(pieces, kept) {
  const ranges = [];
  let offset = 0;
  pieces.forEach((piece, index) => {
    const last = ranges.at(-1);
    const end = offset + (piece.trimEnd() || piece).length;
    if (!kept[index] && last && offset - last[1] <= 5) last[1] = end;
    else if (!kept[index]) ranges.push([offset, end]);
    offset += piece.length;
  });
  return ranges;
}

// The ranges of each text that the other lacks: by word, or by line for long texts. Null for huge ones.
function differences(before, after) {
  for (const pattern of [WORDS, LINES]) {
    const pieces = [before, after].map((answer) => answer.match(pattern) ?? []);
    const kept = commonPieces(...pieces.map((list) => list.map((piece) => piece.trimEnd())));
    if (kept) return pieces.map((list, side) => changedRanges(list, kept[side]));
  }
  return null;
}

function markedAnswer(trace, changes = [], tag = "ins") {
  if (trace.answer === undefined) return el("p.text.absent", say("No answer came.", "没有收到回答。"));
  const answer = text(trace.answer);
  if (!answer.trim()) return el("p.text.absent", say("The answer is empty.", "回答为空。"));
  const quotes = (trace.findings ?? [])
    .filter((finding) => finding.quote)
    .map((finding) => ({
      finding,
      start: answer.indexOf(text(finding.quote)),
      length: text(finding.quote).length,
    }))
    .filter(({ start }) => start >= 0);
  const edges = [
    0,
    answer.length,
    ...changes.flat(),
    ...quotes.flatMap(({ start, length }) => [start, start + length]),
  ];
  const cuts = [...new Set(edges)].sort((a, b) => a - b);
  let next = 0;
  const pieces = cuts.slice(0, -1).map((from, index) => {
    while (next < changes.length && changes[next][1] <= from) next++;
    let piece = answer.slice(from, cuts[index + 1]);
    const quoting = quotes.filter(({ start, length }) => start <= from && from < start + length);
    if (quoting.length)
      piece = el("mark", { title: joined(...quoting.map(({ finding }) => finding.id)) }, piece);
    return changes[next]?.[0] <= from ? el(tag, piece) : piece;
  });
  return el(`div.text.answer${trace.program ? ".code" : ""}`, { dir: "auto" }, pieces);
}

function ruleOutcome(rule, finding) {
  const forbids = rule.id.startsWith("N");
  if (!finding) return ["ungraded", forbids ? say("Must not", "禁止") : say("Must", "必须")];
  if (finding.met === null)
    return ["undecided", forbids ? say("Must not: tied", "禁止项：持平") : say("Tied", "持平")];
  if (forbids)
    return finding.met
      ? ["pass", say("Avoided", "已避免")]
      : ["fail", say("Hit, and must not", "触犯禁止项")];
  return finding.met ? ["pass", say("Hit", "命中")] : ["fail", say("Missed", "未命中")];
}

function ruleItem(rule, trace) {
  const finding = trace.findings?.find((each) => each.id === rule.id);
  const [status, outcome] = ruleOutcome(rule, finding);
  const doubts = joined(
    finding?.unverified_quote && say("The judge's quote is not in the answer", "评委的引文不在回答中"),
    finding?.unsure && say("Judge unsure", "评委没有把握"),
    finding?.split && say("Judges split", "评委意见不一"),
  );
  const weight = (rule.weight ?? 1) !== 1 && say(`weight ${rule.weight}`, `权重 ${rule.weight}`);
  return el(
    "li",
    el(`span.cell.${status}`, { "aria-hidden": true }, GLYPHS[status]),
    el(
      "div",
      el(
        "p",
        el("strong", outcome, say(": ", "：")),
        text(rule.text),
        " ",
        el("small", joined(rule.id, weight)),
      ),
      Boolean(finding?.reason) && note(text(finding.reason)),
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
        say("Marked by a colleague. The graders said: ", "同事已改判。自动评分："),
        word(sample.graders),
      ),
  ];
}
