// Answers with their differences and their quotes marked.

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
  if (trace.answer === undefined) return el("p.text.absent", _("No answer came."));
  const answer = text(trace.answer);
  if (!answer.trim()) return el("p.text.absent", _("The answer is empty."));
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
