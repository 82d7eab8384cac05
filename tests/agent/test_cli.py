import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from harness import SAMPLES, TOTAL, reply, start
from loopback import Failure
from tabwright.config import resolve
from tabwright.errors import InputError


@pytest.fixture
def run(cli, sales, tmp_path):
    def call(code, *options):
        (tmp_path / "script.py").write_text(code, encoding="utf-8")
        return cli("run", "script.py", sales, *options)

    return call


def test_the_answer_comes_first_and_the_code_under_it(cli, model, sales):
    model.replies = [reply(TOTAL, "Gross, [bold]all[/bold] rows.")]
    done = cli("ask", sales, "What is the total?")
    assert (done.status, done.out.splitlines()[0].strip(), done.err) == (0, "115", "")
    order = [done.out.index(text) for text in ("[bold]all[/bold]", TOTAL, "local sandbox")]
    assert order == sorted(order)


def test_json_has_the_fields_of_the_contract(cli, model, each_sandbox):
    model.replies = [reply("result = 门店销售['门店'].nunique()", "数门店。")]
    answer = cli("ask", SAMPLES / "门店销售.csv", "有几家门店？", "--json").json
    expected = {"status": "answered", "type": "number", "value": 6, "assumptions": "数门店。"}
    assert (
        answer.items()
        >= (expected | {"charts": [], "sandbox": each_sandbox, "warnings": []}).items()
    )
    assert answer["attempts"][0].keys() >= {
        "code",
        "outcome",
        "reason",
        "stdout",
        "stderr",
        "seconds",
    }
    assert answer["usage"].keys() == {"calls", "input_tokens", "output_tokens", "cost_usd"}


def test_a_failure_shows_what_was_tried(cli, model, sales):
    model.replies = [reply("df['one']"), reply("df['two']")]
    done = cli("ask", sales, "What?", "--max-repairs", 1)
    assert done.status == 1
    assert all(text in done.out for text in ("No answer", "df['one']", "KeyError", "df['two']"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gone.csv", "Total?"], "gone.csv"),
        (["empty.csv", "Total?"], "empty"),
        (["binary.csv", "Total?"], "binary.csv"),
        (["sales.csv", " "], "question is empty"),
        (["sales.csv"], "question"),
        (["sales.csv", "sales.csv"], "question"),
        (["sales.csv", "x" * 9_000], "longer"),
        (["sales.csv", "Total?", "--timeout", "-1"], "--timeout"),
        (["sales.csv", "Total?", "--memory", "lots"], "--memory"),
        (["sales.csv", "Total?", "--share", "all"], "--share"),
        (["sales.csv", "Total?", "--model", "gpt"], "anthropic:ID"),
        (["sales.csv", "Total?", "--out", "sales.csv"], "--force"),
        (["sales.csv", "Total?", "--out", "x.doc"], ".xlsx"),
        (["sales.csv", "Total?", "--frobnicate"], "--help"),
    ],
)
def test_a_wrong_call_is_one_line_before_any_model_call(arguments, cause, cli, model, sales):
    Path("empty.csv").touch()
    Path("binary.csv").write_bytes(bytes(range(256)) * 20)
    done = cli("ask", *arguments)
    assert (done.status, done.out, done.err.count("\n"), model.requests) == (2, "", 1, [])
    assert cause in done.err


def test_data_too_large_for_the_memory_is_refused_with_what_it_needs(cli, model):
    Path("big.json").write_text(json.dumps([[1, 2]] * 1_500_000))
    done = cli("ask", "big.json", "Total?", "--memory", "130m")
    assert (done.status, model.requests) == (2, [])
    assert "Pass --memory" in done.err


def test_a_wrong_model_name_is_status_3(cli, model, sales):
    model.replies = [Failure(404, "model: nope")]
    done = cli("ask", sales, "Total?", "--model", "anthropic:nope")
    assert (done.status, len(model.requests), "--model" in done.err) == (3, 1, True)


def test_a_missing_engine_is_status_3_before_any_model_call(
    cli, model, sales, monkeypatch, tmp_path
):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    done = cli("ask", sales, "Total?", "--sandbox", "docker", "--memory", "999m")
    assert (done.status, model.requests, "Docker" in done.err) == (3, [], True)


@pytest.mark.parametrize(
    ("code", "kind", "value"),
    [
        ("print(len(df))\nprint('rows')", "text", "5\nrows"),
        ("df['day'].max()", "date", "2025-03-30"),
        ("df['day'].max().tz_localize('Asia/Shanghai')", "date", "2025-03-30T00:00:00+08:00"),
        ("result = df['amount'].max() > 9", "boolean", True),
        ("result = {'n': 2**60 + len(df), 'gap': np.nan}", "record", {"n": 2**60 + 5, "gap": None}),
        (
            "df.groupby('product').amount.max().head(1)",
            "table",
            {"columns": ["product", "amount"], "rows": [["cup", 20]]},
        ),
    ],
)
def test_run_gives_typed_values(code, kind, value, run):
    answer = run(code, "--json").json
    assert (answer["type"], answer["value"]) == (kind, value)


def test_run_and_scan_reject_alike(run, cli):
    done = run("x = 1\nimport os", "--json")
    assert (done.status, done.json["attempts"][0]["outcome"]) == (1, "rejected")
    scanned = cli("scan", "script.py")
    assert (scanned.status, scanned.out[:30]) == (1, done.json["reason"][:30])
    assert cli("scan", "script.py", "--allow", "os").status == 0
    assert cli("scan", "gone.py").status == 2


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_escape_sequences_never_reach_the_terminal(options, run):
    done = run(
        "print('\\x1b[2J')\nresult = {'\\x1b]0;x\\x07': df.region[0] + '\\x9b31m'}", *options
    )
    assert done.status == 0
    assert not set(done.out + done.err) & {"\x1b", "\x9b", "\x07"}


def test_charts_are_kept_under_new_names_and_saved(run, tmp_path):
    code = "df.groupby('region').amount.sum().plot.bar()\nplt.show()\nplt.hist(df.amount)"
    first, second = run(code, "--json", "--out", "c.svg").json, run(code, "--json").json
    assert (first["type"], first["value"][0]["rows"][0]) == ("chart", ["East", 50])
    assert len({*first["charts"], *second["charts"]}) == 4
    assert Path(first["charts"][0]).read_bytes().startswith(b"\x89PNG")
    assert all("<svg" in (tmp_path / name).read_text() for name in ("c.svg", "c-2.svg"))


def test_out_saves_the_whole_table(run, tmp_path):
    done = run("df.sample(100, replace=True)", "--out", "t.csv")
    assert "30 of 100 rows" in done.out
    assert len((tmp_path / "t.csv").read_text().splitlines()) == 101


def test_data_comes_from_standard_input(sales, any_sandbox, tmp_path):
    (tmp_path / "s.py").write_text(TOTAL)
    process = start("run", tmp_path / "s.py", "-", "--json", stdin=subprocess.PIPE)
    assert json.loads(process.communicate(sales.read_text())[0])["value"] == 115


def test_arguments_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    (tmp_path / "c.toml").write_text('timeout = 1\nmax-repairs = 1\nmemory = "1g"\nhide = ["a"]')
    monkeypatch.setenv("TABWRIGHT_CONFIG", str(tmp_path / "c.toml"))
    monkeypatch.setenv("TABWRIGHT_TIMEOUT", "2")
    monkeypatch.setenv("TABWRIGHT_MAX_REPAIRS", "2")
    found = resolve({"timeout": 3})
    assert (found.timeout, found.max_repairs, found.memory, found.hide) == (3, 2, 1 << 30, ("a",))
    with pytest.raises(InputError, match="Did you mean 'timeout'"):
        resolve({"time_out": 3})
    monkeypatch.setenv("TABWRIGHT_VOTES", "many")
    with pytest.raises(InputError, match="TABWRIGHT_VOTES"):
        resolve({})


def test_help_imports_nothing_heavy():
    code = "import sys, tabwright.cli as c; c.run(['--help']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "rich", "anthropic", "docker", "sqlite3", "jinja2"} & set(loaded)


def test_doctor_prints_a_line_for_each_guarantee(cli):
    done = cli("doctor")
    assert done.status == 0, done.out
    assert "ok     Code has no network" in done.out


def test_the_dabench_solutions_give_their_labels(cli, shared, tmp_path):
    folder = shared / "benchmarks" / "dabench"
    labels, solutions = (
        [json.loads(line) for line in (folder / f"{name}.jsonl").read_text().splitlines()]
        for name in ("labels", "solutions")
    )
    labels = {label["id"]: dict(label["common_answers"]) for label in labels}
    for solution in solutions:
        (tmp_path / "s.py").write_text(solution["code"])
        answer = cli("run", "s.py", folder / "tables" / solution["table"], "--json").json
        assert answer["status"] == "answered", answer["reason"]
        for slot, label in labels[solution["id"]].items():
            found = answer["value"][slot]
            assert str(found) == label or abs(float(found) - float(label)) < 1e-6


def test_a_record_of_rows_and_columns_is_no_table(run):
    assert run("dict(rows=len(df), columns=df.shape[1])").out.split()[:4] == [
        "rows",
        "5",
        "columns",
        "4",
    ]


def test_every_sheet_and_oddly_named_file_reaches_describe_and_the_model(cli, model):
    for name, sheets in {"budget": {"Plan": 9, "Actual": 4}, "门店销售": {"Sheet1": 2}}.items():
        with pd.ExcelWriter(f"{name}.xlsx") as writer:
            for sheet, cost in sheets.items():
                pd.DataFrame({"cost": [cost]}).to_excel(writer, sheet_name=sheet, index=False)
    Path("2025 Q1-costs.csv").write_text("cost\n1\n")
    files = ["budget.xlsx", "门店销售.xlsx", "2025 Q1-costs.csv"]
    tables = cli("describe", *files, "--json").json["tables"]
    names = [table["name"] for table in tables if not table["members"]]
    assert names == ["budget_Plan", "budget_Actual", "门店销售", "t_2025_Q1_costs"]
    model.replies = [reply(" - ".join(f"{name}['cost'].sum()" for name in names))]
    assert cli("ask", *files, "What is the difference?", "--json").json["value"] == 2
    assert all(name in model.texts[0] for name in names)


def test_the_shell_completes_commands_options_and_choices(monkeypatch):
    def complete(line):
        monkeypatch.setenv("COMP_WORDS", line)
        monkeypatch.setenv("COMP_CWORD", str(line.count(" ")))
        return start().communicate()[0].split()

    monkeypatch.setenv("_TABWRIGHT_COMPLETE", "bash_complete")
    assert complete("tabwright desc") == ["plain,describe"]
    assert complete("tabwright ask --share sc") == ["plain,schema"]
    assert complete("tabwright ask ord") == ["file,ord"]


def test_a_process_of_its_own_reads_ahead_and_says_each_thing_once(model, sales, tmp_path):
    model.replies = [reply(TOTAL)]
    with start("ask", sales, "Total?", "--json") as process:
        assert json.loads(process.communicate()[0])["value"] == 115

    (tmp_path / "blank.csv").write_text("\n")
    with start("ask", tmp_path / "blank.csv", "Total?") as process:
        out, err = process.communicate()
    assert (process.returncode, out, err.count("blank.csv"), len(model.texts)) == (2, "", 1, 1)
