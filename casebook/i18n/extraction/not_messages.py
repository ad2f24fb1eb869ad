"""Prose that is no message: what models are sent, what users' files are read by, and stored formats."""

from collections.abc import Iterable

# A folder or a file, or after a colon the constants and functions in a file.
_LEFT_OUT = """
bank/exporters/promptfoo.py: AVOIDS _HEADING _prompt _assertion
bank/header_hints.py
bank/importers/promptfoo/assertions.py: _DESCRIBED
bank/label_cells.py
bank/mixed_rules.py: _item
bank/model_drafts.py: _GOOD_RULES _RULES_TASK _VARIANTS_TASK _DOCUMENT_TASK
cases/values.py: _MONTHS
cli/reference.py
commands/export_work_trees.py: _INSTRUCTIONS
commands/freeze.py: _language_lines
history/score_tab_format.py
i18n/
mcp_server/
method_help.py
problems/statements.py
programs/checkers.py: interaction
programs/instructions.py: render_task _by_upstream _examples _interface _limits
programs/precompiled_headers.py
programs/predicted_values.py: INSTRUCTIONS
programs/repository/driver.py
programs/repository/instructions.py
programs/repository/trees.py: _file_diff _binary
programs/self_repair.py
programs/upstream_prompts.py: _DIVIDER
programs/upstream_reader.py: prompts_of
reports/compare_tab.py: compare_signature
reports/exports/predictions.py: _JUDGE_RESULTS
reports/overview.py: overview_signature
rubrics/local/claims.py
rubrics/local/english.py
rubrics/local/evidence.py
rubrics/model_judge.py: _with_reminder
rubrics/request.py
rubrics/transcript_request.py
runner/assignments.py
sandbox/backends.py: _PROBE
sheets/google/cell_reader.py: _ISO_FORMATS
sheets/google/public.py: _file_stem
sheets/json_records.py
sheets/json_table.py: read_json_tables
targets/agents/builtin.py: _SETTING _WITH_TOOLS _CUT_OFF _NOT_RUN
targets/agents/launch.py: _filled _wrap_python
targets/agents/text_tool_calls.py
targets/agents/tools.py
targets/repair.py
web/api/results.py: _FRAMED
web/assets.py
web/key_store.py: _name
web/shortcut.py: _batch_file _desktop_entry
"""
_NAMES = {
    path: set(names.split())
    for path, _colon, names in (line.partition(":") for line in _LEFT_OUT.strip().splitlines())
}


def is_left_out(file: str, owners: Iterable[str]) -> bool:
    """`owners` are the constant, the functions and the class that the text stands in."""
    inner = file.removeprefix("casebook/")
    return any(
        inner.startswith(path) and (not names or not names.isdisjoint(owners))
        for path, names in _NAMES.items()
    )
