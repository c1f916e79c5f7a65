"""Real PyTorch: a Trainer, a plain loop, and two processes. They need the `training` extra."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from seqeval.metrics import f1_score as span_f1
from sklearn.metrics import f1_score

import hitmiss as hm

pytestmark = [
    pytest.mark.skipif(
        not all(map(find_spec, ("torch", "transformers", "accelerate"))),
        reason="needs the training extra",
    ),
    pytest.mark.xdist_group("torch"),  # it is slow to import
]
TAGS = dict(enumerate(["O", "B-PER", "I-PER"]))
PAGE = Path(__file__).parent.parent / "docs" / "guides" / "training.md"

SETUP = """
import hitmiss as hm
import torch
torch.manual_seed(0)
torch.set_num_threads(1)
model = torch.nn.Linear(4, 3)
inputs = torch.randn(101, 4)
targets = (model(inputs) + torch.randn(101, 3) / 2).argmax(1)
dataset = torch.utils.data.TensorDataset(inputs, targets)
loader = torch.utils.data.DataLoader(dataset, batch_size=16)
"""


def example(heading):
    """The code that the docs show under a heading."""
    return re.search(rf"## {heading}\n.*?```py\n(.*?)```", PAGE.read_text("utf-8"), re.S)[1]


def tiny(task):
    import torch
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.BertConfig(
        vocab_size=9, num_hidden_layers=1, id2label=TAGS, initializer_range=1.0, **sizes
    )
    return getattr(transformers, f"BertFor{task}Classification")(config)


def padded(rows):
    """Each batch has a length of its own."""
    import torch

    def column(name, padding):
        cells = [torch.tensor(row[name]) for row in rows]
        if not cells[0].ndim:
            return torch.stack(cells)
        return torch.nn.utils.rnn.pad_sequence(cells, batch_first=True, padding_value=padding)

    ids = column("input_ids", 0)
    return {"input_ids": ids, "attention_mask": ids > 0, "labels": column("labels", -100)}


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize(("task", "key"), [("Sequence", "macro_f1"), ("Token", "span_f1")])
def test_a_real_trainer(task, key, batched, tmp_path):
    from transformers import Trainer, TrainingArguments

    rng, model = np.random.default_rng(0), tiny(task)
    ids = [rng.integers(1, 9, rng.integers(2, 9)) for _ in range(30)]
    rows = [{"input_ids": i.tolist(), "labels": (i if task == "Token" else i[0]) % 3} for i in ids]
    if task == "Sequence":
        model.config.id2label = dict(enumerate("abc"))
    compute = hm.trainer_metrics(class_names=model.config.id2label)
    arguments = TrainingArguments(
        tmp_path,
        max_steps=2,
        eval_strategy="steps",
        eval_steps=1,
        save_steps=1,
        per_device_eval_batch_size=7,
        batch_eval_metrics=batched,
        metric_for_best_model=key,
        use_cpu=True,
        report_to=[],
        disable_tqdm=True,
    )
    trainer = Trainer(model, arguments, padded, rows, rows, compute_metrics=compute)
    trainer.train()
    logits, labels, logged = trainer.predict(rows)
    best = logits.argmax(-1)
    if task == "Token":
        sides = (
            [[TAGS[t] for t in row[: len(i)]] for row, i in zip(side, ids, strict=True)]
            for side in (labels, best)
        )
        expected = span_f1(*sides)
    else:
        expected = f1_score(labels, best, average="macro")
    history = [step[f"eval_{key}"] for step in trainer.state.log_history if f"eval_{key}" in step]
    assert 0 < expected < 1
    assert logged[f"test_{key}"] == pytest.approx(expected) == history[-1]
    assert logged[f"test_{key}_low"] < expected < logged[f"test_{key}_high"]
    assert trainer.state.best_metric == max(history)


def whole():
    names = {}
    exec(SETUP, names)
    logits = names["model"](names["inputs"])
    return names, hm.evaluate(names["targets"], y_score=logits, logits=True)


def test_a_plain_loop():
    names, expected = whole()
    exec(example("A PyTorch loop"), names)
    assert (names["report"].rows, names["report"].labels) == (101, ("cat", "dog", "owl"))
    for metric in ("macro_f1", "log_loss", "macro_roc_auc"):
        assert names["report"][metric].value == pytest.approx(expected[metric].value)


def test_two_processes_merge_their_tallies(tmp_path):
    script = tmp_path / "rank.py"
    script.write_text(
        f"""{SETUP}
import sys
store = torch.distributed.FileStore(sys.argv[2], 2)
torch.distributed.init_process_group("gloo", store=store, rank=int(sys.argv[1]), world_size=2)
{example("Several processes")}
torch.distributed.destroy_process_group()
print(tally.rows, report.rows, report["macro_f1"].low, report["macro_roc_auc"].value)
"""
    )
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    commands = ([sys.executable, script, rank, tmp_path / "store"] for rank in "01")
    ranks = [subprocess.Popen(own, env=loopback, stdout=subprocess.PIPE) for own in commands]
    try:
        printed = [rank.communicate(timeout=240)[0].split()[-4:] for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    expected = whole()[1]
    for words, own in zip(printed, (51, 50), strict=True):
        figures = own, 101, expected["macro_f1"].low, expected["macro_roc_auc"].value
        assert [*map(float, words)] == pytest.approx(figures)
