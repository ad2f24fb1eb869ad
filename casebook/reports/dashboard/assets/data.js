// The page's blocks of data. All are unpacked at the start, and each is parsed when it is first needed.

const byId = (id) => document.getElementById(id);

async function unpack({ id, type, textContent }) {
  if (type === "application/json") return [id, textContent];
  const packed = atob(textContent);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return [id, await new Response(stream).text()];
}

const blocks = new Map(await Promise.all([...document.querySelectorAll("script[id^=data-]")].map(unpack)));
const parsed = new Map();

function block(name) {
  if (!parsed.has(name)) parsed.set(name, JSON.parse(blocks.get(`data-${name}`)));
  return parsed.get(name);
}

function text(index = 0) {
  const size = figures.texts_per_block;
  return block(`texts-${Math.floor(index / size)}`)[index % size];
}

const figures = block("figures");
const runNumbered = (number) => figures.runs.find((run) => run.number === number);
const isTraced = (run) => run.in_full && !figures.redacted;
const traceOf = (run, place) => block(`traces-${run.number}`).cases[place];
const questionOf = (run, place) => block("questions")[traceOf(run, place).question];

// A run with no traces borrows the question from one that asked the same.
function askedIn(run, place) {
  const asksIt = (each) => isTraced(each) && each.cells[place]?.version[0] === run.cells[place].version[0];
  const source = asksIt(run) ? run : figures.runs.findLast(asksIt);
  return source ? text(questionOf(source, place).asked) : "";
}
