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
        say(
            f"Peer score {run.peer_score:.1f} of 100, without the model's own vote.",
            f"互评得分 {run.peer_score:.1f}（满分 100，不含自评）。",
        )
    ]
    if bias := run.self_bias:
        net = say(f", or {points(bias.net)} net of its leniency", f"，扣除宽松度后 {points(bias.net)}")
        net = "" if bias.net is None else net
        lines.append(
            say(f"Self-bias {points(bias.raw)} points{net}.", f"自评偏差 {points(bias.raw)} 分{net}。")
        )
    return lines


def tries_lines(figures: Metrics, say: Sentences) -> list[str]:
    lines = []
    if len(figures.pass_at_k) > 1:
        chances = say.listed([f"pass@{k} {percent(rate)}" for k, rate in figures.pass_at_k.items()])
        lines.append(say(f"Solved within k tries: {chances}.", f"k 次内解出的概率：{chances}。"))
    if figures.repair_tries:
        rate, sent = percent(figures.repair_success), figures.repair_tries
        lines.append(
            say(
                f"Repair success {rate}, of {sent:,} sent back by the visible tests.",
                f"修复成功率 {rate}（{sent} 个被可见测试退回）。",
            )
        )
    if attempts := figures.attempts_to_ac:
        lines.append(
            say(f"Attempts to AC: {attempts:.2f} on average.", f"平均 {attempts:.2f} 次尝试后通过。")
        )
    return lines


def code_lines(figures: Metrics, say: Sentences) -> list[str]:
    if not figures.verdicts:
        return []
    verdicts = say.listed(verdict_counts(figures))
    rates = [say("test pass ratio ", "测试通过比例 ") + percent(figures.test_pass_ratio)]
    if figures.compile_rate is not None:
        rates.insert(0, say("compile rate ", "编译通过率 ") + percent(figures.compile_rate))
    return [
        say(f"Verdicts: {verdicts}.", f"判题结果：{verdicts}。"),
        say(f"Code: {say.listed(rates)}.", f"{say.listed(rates)}。"),
    ]


def effort_lines(figures: Metrics) -> list[str]:
    lines, parts = [], []
    if figures.median_cpu_ms is not None:
        cpu, memory = duration(figures.median_cpu_ms), megabytes(figures.median_memory_kb)
        lines.append(f"The median accepted program took {cpu} of CPU and {memory}.")
    if figures.median_latency_ms is not None:
        parts.append(f"median latency {duration(figures.median_latency_ms)}")
    if figures.input_tokens is not None and figures.output_tokens is not None:
        parts.append(f"{figures.input_tokens:,} tokens in, {figures.output_tokens:,} out")
    return [*lines, f"Model: {', '.join(parts)}."] if parts else lines
