"""The Python API."""

import asyncio
import inspect
import json
import threading

import pytest

import casebook as package
from casebook import CasebookError, Workspace
from tests.support.banks import answers, edit, write_answers
from tests.support.workbooks import read_tab, tab_names


def test_the_python_api_mirrors_the_commands_also_in_a_notebook(server, bank):
    workspace = package.Workspace(bank)
    options = {"model": "openai/x", "api_base": server.url, "judge": "openai/j", "judge_api_base": server.url}
    assert workspace.run(**options).runs[0].pass_rate == 1

    async def cell():
        return workspace.run(**options, min_pass_rate=0.9)

    server.answers = answers("IT")
    report = asyncio.run(cell())
    assert isinstance(report, package.Report) and report.exit_code == 1
    frame = report.to_dataframe()
    assert frame.set_index("id")["status"].to_dict() == {"FR": "pass", "IT": "fail", "PE": "pass"}
    assert workspace.compare().broke == ["IT"] and workspace.verify().ok
    with pytest.raises(package.CasebookError, match='Did you mean "model"'):
        workspace.run(models=["x"])


@pytest.mark.parametrize("name", [name for name in vars(Workspace) if not name.startswith("_")])
def test_help_names_types_and_explains_every_argument(name):
    method = getattr(Workspace, name)
    for each in inspect.signature(method).parameters.values():
        if each.name != "self":
            assert each.kind is not each.VAR_KEYWORD and each.annotation is not each.empty
            assert f" {each.name}: " in method.__doc__


def test_every_result_has_the_exit_code_of_its_command(server, bank, tmp_path):
    bench = Workspace(bank)
    done = [bench.check(), bench.sync(), bench.dry_run(**server.options()), bench.run(**server.options())]
    server.answers = answers("IT")
    done += [bench.run(**server.options()), bench.compare(), bench.history(), bench.leaderboard()]
    done += [bench.triage(), bench.verify(), bench.freeze("v1"), bench.export("csv", tmp_path / "out.csv")]
    assert {result.exit_code for result in done} == {0}
    assert bench.compare(fail_on_regression=True).exit_code == 1


def test_a_run_gives_its_number_before_any_call_and_then_its_progress(server, bank):
    seen = []
    Workspace(bank).run(**server.options(), on_progress=lambda now: seen.append((now, len(server.requests))))
    (first, calls), (last, _) = seen[0], seen[-1]
    assert (first.runs, first.total, first.done, calls) == ((1,), 3, 0, 0)
    assert (last.answered, last.passed, last.done) == (3, 3, 3)


def test_a_mistake_in_on_progress_does_not_cost_the_run(server, bank):
    warnings = []
    bench = Workspace(bank, on_warning=warnings.append)
    assert bench.run(**server.options(), on_progress=lambda now: 1 / (1 - now.answered)).runs[0].passed == 3
    assert "ZeroDivisionError" in warnings[0]


def test_a_cancelled_run_stops_at_once_and_resumes_without_paying_twice(server, bank):
    cancel, right = threading.Event(), server.answer

    def hang_on_italy(request):
        if "Italy" in request.question:
            cancel.set()
            server.closing.wait()
        return right(request)

    server.answer, bench = hang_on_italy, Workspace(bank)
    report = bench.run(**server.options(), concurrency=1, cancel=cancel)
    assert (report.cancelled, report.exit_code, report.runs[0].failed) == (True, 130, 0)
    assert tab_names(bank) == ["Cases"] and len(server.asked) == 2
    server.answer = right
    assert bench.resume().runs[0].passed == 3 and bench.verify().ok
    assert sum("France" in request.question for request in server.asked) == 1


def test_a_run_that_is_cancelled_from_the_start_asks_nothing(server, bank):
    cancel = threading.Event()
    cancel.set()
    assert Workspace(bank).run(**server.options(), cancel=cancel).exit_code == 130
    assert server.requests == []


@pytest.mark.parametrize("nothing", [{"case": []}, {"case": ()}, {"tag": []}, {"domain": []}])
def test_an_empty_list_selects_no_case(server, bank, nothing):
    with pytest.raises(CasebookError, match="No case is selected"):
        Workspace(bank).run(**server.options(), **nothing)
    assert server.requests == []


def test_an_option_that_a_method_does_not_use_draws_a_warning(server, bank, tmp_path):
    warnings = []
    bench = Workspace(bank, on_warning=warnings.append)
    bench.run(**server.options())
    assert bench.regrade(temperature=1).exit_code == bench.compare(model="x").exit_code == 0
    bench.export("csv", tmp_path / "out.csv", prompt_version="v1")
    assert [warning.split(" does nothing")[0].split()[-1] for warning in warnings] == [
        "temperature",
        "model",
        "--prompt-version",
    ]


def test_the_bank_is_kept_when_the_current_folder_changes(bank, tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path)
    named, found = Workspace("bank.xlsx"), Workspace()
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert named.check().cases == found.check().cases == 3


@pytest.mark.parametrize("rate", [80, 0.8, "80%"])
def test_a_pass_rate_is_written_alike_in_python_and_in_toml(server, bank, tmp_path, rate):
    server.answers = answers("IT")
    in_python = Workspace(bank).run(**server.options(), min_pass_rate=rate).runs[0].gate_failures
    (tmp_path / "casebook.toml").write_text(f"[run]\nmin_pass_rate = {json.dumps(rate)}\ncase = []\n")
    assert Workspace(bank).run(**server.options()).runs[0].gate_failures == in_python
    assert "80%" in in_python[0]


def test_exported_prompts_are_those_of_the_frozen_version_that_grades_them(bank, tmp_path):
    bench = Workspace(bank)
    bench.freeze("v1")
    (tmp_path / "casebook.toml").write_text('[run]\nfrozen = "v1"\n')
    edit(bank, "Cases", B2="Capital of Spain?")
    bench.export("prompts", tmp_path / "prompts.jsonl")
    exported = (tmp_path / "prompts.jsonl").read_text()
    assert "France" in exported and "Spain" not in exported


def test_a_judge_is_known_by_its_server_and_not_by_the_order_of_its_parameters(server, bank, tmp_path):
    supplied = write_answers(tmp_path / "answers.jsonl", [("FR", "Paris")])

    def changed(url, parameters):
        table = f'[models.j]\nmodel = "openai/j"\napi_base = "{url}"\nparameters = {{ {parameters} }}\n'
        (tmp_path / "casebook.toml").write_text(table)
        comparison = Workspace(bank).run(answers=supplied, judge="j").runs[0].comparison
        return comparison and comparison.changed

    changed(server.url, "seed = 1, top_p = 1")
    assert changed(server.url, "top_p = 1, seed = 1") == []
    assert changed(f"{server.url}/other", "top_p = 1, seed = 1") == ["judge"]


def test_history_and_results_come_as_tables(server, bank, tmp_path):
    bench = Workspace(bank)
    bench.run(**server.options())
    server.answers = answers("IT")
    bench.run(**server.options())
    assert bench.history().to_dataframe()["passed"].tolist() == [3, 2]
    assert bench.history("IT").to_dataframe()["status"].tolist() == ["pass", "fail"]
    assert bench.export("xlsx", tmp_path / "out.xlsx").records == 3
    headers, *rows = read_tab(tmp_path / "out.xlsx", tab_names(tmp_path / "out.xlsx")[0])
    assert [row[headers.index("status")] for row in rows] == ["pass", "fail", "pass"]


def test_no_output_replaces_a_workbook_or_poses_as_another_kind_of_file(server, bank, tmp_path):
    bench = Workspace(bank)
    bench.run(**server.options())
    (tmp_path / "mine.xlsx").write_bytes(b"mine")
    with pytest.raises(CasebookError, match="replaces no workbook"):
        bench.export("xlsx", tmp_path / "mine.xlsx")
    with pytest.raises(CasebookError, match="named as a document"):
        bench.dashboard(tmp_path / "week.pdf")
    assert (tmp_path / "mine.xlsx").read_bytes() == b"mine" and not (tmp_path / "week.pdf").exists()


def test_the_ids_of_a_table_can_be_run_again(server, bank):
    bench = Workspace(bank)
    assert bench.history().to_dataframe()["run"].empty
    server.answers = answers("IT", "PE")
    frame = bench.run(**server.options()).to_dataframe()
    failed = frame[frame["status"] == "fail"]
    (again,) = bench.run(**server.options(), case=failed["id"], baseline=failed["run"].iloc[0]).runs
    assert ([result.id for result in again.results], again.comparison.baseline) == (["IT", "PE"], 1)
