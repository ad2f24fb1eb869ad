// An answer's turns, each with its sources and tool calls.

function turnEvidence(turn) {
  const item = (label, ...body) => {
    const open = state.printing ? "" : null;
    return el("li", el("details", { open }, el("summary", label), body));
  };
  const preview = (index) => el("small", text(index).slice(0, 160));
  const call = ([name, given, result]) =>
    item(
      [el("strong", text(name)), " ", preview(given)],
      passage(given, ".code"),
      labelled(say("Got", "得到"), passage(result, ".code")),
    );
  const sources = turn.sources?.length
    ? el(
        "ol.steps",
        turn.sources.map((index) => item(preview(index), passage(index))),
      )
    : turn.sources && note(say("The search found nothing.", "没有检索到内容。"));
  return [
    labelled(say("Sources", "检索结果"), sources),
    labelled(say("Tool calls", "工具调用"), turn.calls && el("ol.steps", turn.calls.map(call))),
  ];
}

function answerParts(trace) {
  const turns = trace.turns ?? [];
  const reply = (turn) => (turn.answer || !turn.calls) && markedAnswer({ ...trace, answer: turn.answer ?? 0 });
  if (turns.length === 0) return markedAnswer(trace);
  if (turns.length === 1) return [reply(turns[0]) || false, turnEvidence(turns[0])];
  return turns.map((turn, index) => [
    index > 0 && labelled(say(`User, turn ${index + 1}`, `用户，第 ${index + 1} 轮`), passage(turn.question)),
    labelled(say(`Reply ${index + 1}`, `第 ${index + 1} 轮回答`), reply(turn)),
    turnEvidence(turn),
  ]);
}
