"""A run's figures in words. Each function gives no line where the run has nothing to tell."""

from casebook.analysis.metrics import Metrics
from casebook.reports.results import RunReport
from casebook.reports.sentences import Sentences, percent

UNKNOWN = "–"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return UNKNOWN
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    seconds = milliseconds / 1000
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def megabytes(kilobytes: float | None) -> str:
    return UNKNOWN if kilobytes is None else f"{kilobytes / 1024:,.1f} MB"


def points(amount: float | None) -> str:
    return UNKNOWN if amount is None else f"{round(amount, 1) or 0:+.1f}"


def verdict_counts(figures: Metrics) -> list[str]:
    return [f"{verdict} {count:,}" for verdict, count in figures.verdicts.items()]


def peer_lines(run: RunReport, say: Sentences) -> list[str]:
    if run.peer_score is None:
        return []
    lines = [
        say("Peer score {peer_score:.1f} of 100, without the model's own vote.", peer_score=run.peer_score)
    ]
    if bias := run.self_bias:
        raw, net = points(bias.raw), points(bias.net)
        lines.append(
            say("Self-bias {raw} points.", raw=raw)
            if bias.net is None
            else say("Self-bias {raw} points, or {net} net of its leniency.", raw=raw, net=net)
        )
    return lines


def tries_lines(figures: Metrics, say: Sentences) -> list[str]:
    lines = []
    if len(figures.pass_at_k) > 1:
        chances = say.listed([f"pass@{k} {percent(rate)}" for k, rate in figures.pass_at_k.items()])
        lines.append(say("Solved within k tries: {chances}.", chances=chances))
    if figures.repair_tries:
        rate, sent = percent(figures.repair_success), figures.repair_tries
        lines.append(
            say("Repair success {rate}, of {sent:,} sent back by the visible tests.", rate=rate, sent=sent)
        )
    if attempts := figures.attempts_to_ac:
        lines.append(say("Attempts to AC: {attempts:.2f} on average.", attempts=attempts))
    return lines


def code_lines(figures: Metrics, say: Sentences) -> list[str]:
    if not figures.verdicts:
        return []
    verdicts = say.listed(verdict_counts(figures))
    tests, compiled = percent(figures.test_pass_ratio), percent(figures.compile_rate)
    return [
        say("Verdicts: {verdicts}.", verdicts=verdicts),
        say("Code: test pass ratio {tests}.", tests=tests)
        if figures.compile_rate is None
        else say("Code: compile rate {compiled}, test pass ratio {tests}.", compiled=compiled, tests=tests),
    ]


def effort_lines(figures: Metrics, say: Sentences) -> list[str]:
    lines, parts = [], []
    if figures.median_cpu_ms is not None:
        cpu, memory = duration(figures.median_cpu_ms), megabytes(figures.median_memory_kb)
        lines.append(
            say("The median accepted program took {cpu} of CPU and {memory}.", cpu=cpu, memory=memory)
        )
    if figures.median_latency_ms is not None:
        parts.append(say("median latency {duration}", duration=duration(figures.median_latency_ms)))
    if figures.input_tokens is not None and figures.output_tokens is not None:
        parts.append(
            say(
                "{sent:,} tokens in, {received:,} out",
                sent=figures.input_tokens,
                received=figures.output_tokens,
            )
        )
    return [*lines, say("Model: {figures}.", figures=say.listed(parts))] if parts else lines
