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
      labelled(_("Got"), passage(result, ".code")),
    );
  const sources = turn.sources?.length
    ? el(
        "ol.steps",
        turn.sources.map((index) => item(preview(index), passage(index))),
      )
    : turn.sources && note(_("The search found nothing."));
  return [
    labelled(_("Sources"), sources),
    labelled(_("Tool calls"), turn.calls && el("ol.steps", turn.calls.map(call))),
  ];
}

function answerParts(trace) {
  const turns = trace.turns ?? [];
  const reply = (turn) =>
    (turn.answer || !turn.calls) && markedAnswer({ ...trace, answer: turn.answer ?? 0 });
  if (turns.length === 0) return markedAnswer(trace);
  if (turns.length === 1) return [reply(turns[0]) || false, turnEvidence(turns[0])];
  return turns.map((turn, index) => [
    index > 0 && labelled(_("User, turn {turn}", { turn: index + 1 }), passage(turn.question)),
    labelled(_("Reply {turn}", { turn: index + 1 }), reply(turn)),
    turnEvidence(turn),
  ]);
}
