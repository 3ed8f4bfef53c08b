import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

from tfmd import TfmdError
from tfmd.settings.experiments import load_experiment
from tfmd.settings.typed import VectorFile, all_settings

NAMES = [
    *(
        f"{model}_{data}"
        for model in ("biaffine", "lee", "bert")
        for data in ("conll", "crac", "gum")
    ),
    *(f"biaffine_{data}" for data in ("ontogum", "litbank", "gum_types", "genia81", "genia90")),
    "biaffine_genia81_boundary",
]


@pytest.mark.parametrize("name", NAMES)
def test_every_experiment_has_table_1s_sizes_and_its_own_corpus(name):
    settings = load_experiment(name).settings
    assert (settings.contextualization_layers, settings.contextualization_size) == (3, 200)
    assert (settings.ffnn_depth, settings.ffnn_size, settings.max_step) == (2, 150, 40000)
    assert settings.train_path == f"data/{name.split('_')[1]}/train.jsonlines"
    assert settings.encoder == ("bert" if name.startswith("bert") else "bilstm")
    assert settings.max_span_width == (0 if name.startswith("biaffine") else 30)
    assert settings.use_labels == name.endswith(("types", "81", "90"))


def test_a_users_file_can_build_on_ours():
    Path("mine.conf").write_text(
        f'include "{ROOT / "experiments.conf"}"\nmine = ${{biaffine_conll}} ${{original_schedule}}'
    )
    settings = load_experiment("mine", Path("mine.conf")).settings
    assert (settings.batching, settings.max_epochs, settings.max_step) == ("document", 0, 40000)


def test_overrides_are_typed_and_text_needs_no_quotes():
    overrides = [
        "learning_rate=3e-4",
        "train_path=C:\\my data #1.conll",
        "filter_widths=[2,3]",
        "context_embeddings.path=a:b.txt",
        "head_embeddings.size=50",
        "eval_path=",
    ]
    settings = load_experiment("lee_gum", overrides=overrides).settings
    assert (settings.learning_rate, settings.filter_widths) == (3e-4, (2, 3))
    assert (settings.train_path, settings.eval_path) == ("C:\\my data #1.conll", "")
    assert settings.context_embeddings == VectorFile("a:b.txt")
    assert settings.head_embeddings == VectorFile("auto", 50)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ffn_size = 3", "conf:3: .*did you mean 'ffnn_size'"),
        ("ffnn_size = big", "conf:3: .*whole number"),
        ("dropout_rate = 1", "conf:3: .*below 1"),
        ("scorer = biafine", "conf:3: .*did you mean 'biaffine'"),
        ("seed = ${nothing}", "nothing"),
        ("seed = [", r"conf:\d+: this is not HOCON"),
    ],
)
def test_a_bad_setting_is_placed(line, message):
    Path("experiments.conf").write_text(
        f"other {{ ffnn_size = 1 }}\nbase {{\n{line}\n}}\na = ${{base}}"
    )
    with pytest.raises(TfmdError, match=message):
        load_experiment("a")


def test_a_file_saved_on_windows_reads_the_same():
    text = (ROOT / "experiments.conf").read_text().replace("\n", " \r\n")
    Path("windows.conf").write_bytes(text.encode("utf-16"))
    assert load_experiment("lee_gum", Path("windows.conf")) == load_experiment("lee_gum")


def test_a_no_break_space_is_a_space_except_in_quotes():
    Path("pasted.conf").write_text('a\xa0{\n\xa0seed\xa0=\xa03\nlog_root = "x\xa0y"\n}', "utf-8")
    settings = load_experiment("a", Path("pasted.conf")).settings
    assert (settings.seed, settings.log_root) == (3, "x\xa0y")


def test_light_commands_and_mistakes_never_load_tensorflow(workspace):
    program = """
import sys
from tfmd.cli import main
assert main(["train", "tinny"]) == main(["evaluate", "tiny", "--set", "sed=1"]) == 1
assert main(["evaluate", "tiny"]) == 1
assert main(["convert", "dev.jsonlines", "--to", "jsonlines", "-o", "copy"]) == 0
assert main(["score", "dev.jsonlines", "copy"]) == 0
assert "tensorflow" not in sys.modules
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    for remedy in ("did you mean 'tiny'", "did you mean 'seed'", "python train.py tiny"):
        assert remedy in result.stderr


def test_the_manual_says_of_every_setting_what_it_declares_about_retraining():
    manual = (ROOT / "docs" / "settings.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| (`.*?) \|.*\| ([a-z ]+) \|$", manual)
    told = {name: change for names, change in rows for name in re.findall(r"\w+", names)}
    declared = {k: s.change.name.lower().replace("_", " ") for k, s in all_settings().items()}
    assert told == declared
