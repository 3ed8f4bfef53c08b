"""BERT against Hugging Face's own implementation.

The fixtures are from `transformers` in PyTorch. bert_outputs.json is for SENTENCE, and
multilingual_outputs.json is for the running text that has the tokens of FOREIGN.
"""

import json
import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import FIXTURES
from safetensors.numpy import load_file, save_file
from stand_ins import BERT_CONFIG, write_bert, write_xlm_roberta

from tfmd import Document, TfmdError
from tfmd.corpora.bert_files import find_bert
from tfmd.features.wordpieces import Wordpieces
from tfmd.nn.bert import build_bert, load_pretrained, run_bert
from tfmd.nn.frozen_bert import FrozenBert

SENTENCE = ["She", "unwrapped", "Zoë's", "NF-kappaB", "gift", "in", "Holm", "."]
FOREIGN = ["Kari", "møtte", "Zoë", "på", "«Ærøskøbing-ferga»,", "og", "東京", "ventet", "."]
EXPECTED, MULTILINGUAL = (
    json.loads((FIXTURES / f"{name}_outputs.json").read_text()) for name in ("bert", "multilingual")
)


def loaded(files):
    bert = build_bert(files.shape)
    load_pretrained(bert, files)
    return bert


def assert_outputs(files, expected, sentence=SENTENCE):
    wordpieces = Wordpieces(files.vocabulary)
    packed = wordpieces.pack([wordpieces.split(sentence)], 64)
    assert packed.ids[0].tolist() == expected["ids"]
    last = run_bert(loaded(files), packed.ids, packed.mask)[-1].numpy()
    np.testing.assert_allclose(last[0, [1, 5, -2], :4], expected["last_layer"], atol=5e-5)


@pytest.mark.parametrize("old_names", [False, True])
def test_a_hugging_face_folder(tmp_path, old_names):
    assert_outputs(find_bert(str(write_bert(tmp_path, old_names=old_names))), EXPECTED["tiny"])


@pytest.mark.encoders
@pytest.mark.parametrize("name", [name for name in EXPECTED | MULTILINGUAL if name != "tiny"])
def test_a_real_model_by_name(name):
    sentence = FOREIGN if name in MULTILINGUAL else SENTENCE
    assert_outputs(find_bert(name), (EXPECTED | MULTILINGUAL)[name], sentence)


def test_pytorch_weights_without_pytorch_say_what_to_install(tmp_path, monkeypatch):
    (write_bert(tmp_path) / "model.safetensors").rename("pytorch_model.bin")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(TfmdError, match="pip install torch"):
        loaded(find_bert(str(tmp_path)))


@pytest.mark.torch
def test_pytorch_weights_give_the_same_outputs_and_run_no_code(tmp_path):
    import torch

    weights = load_file(write_bert(tmp_path) / "model.safetensors")
    Path("model.safetensors").unlink()
    torch.save({name: torch.tensor(value) for name, value in weights.items()}, "pytorch_model.bin")
    assert_outputs(find_bert(str(tmp_path)), EXPECTED["tiny"])

    class Program:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    torch.save({"weight": Program()}, "pytorch_model.bin")
    with pytest.raises(TfmdError, match="pytorch_model.bin: is damaged"):
        loaded(find_bert(str(tmp_path)))
    assert not Path("ran").exists()


@pytest.mark.parametrize("root", ["model", "encoder"])
def test_a_model_garden_checkpoint(tmp_path, tiny_bert, root):
    import tensorflow as tf

    tf.train.Checkpoint(**{root: loaded(find_bert(str(tiny_bert)))}).write("bert_model.ckpt")
    shutil.copy(tiny_bert / "vocab.txt", tmp_path)
    Path("bert_config.json").write_text(json.dumps(BERT_CONFIG))
    files = find_bert(str(tmp_path))
    assert_outputs(replace(files, shape=replace(files.shape, hidden_act="gelu")), EXPECTED["tiny"])
    with pytest.raises(TfmdError, match="encoder.layer.2.* is missing"):
        loaded(replace(files, shape=replace(files.shape, num_hidden_layers=3)))
    ids = np.array([EXPECTED["tiny"]["ids"]], np.int32)
    whole, lowest = (
        run_bert(loaded(replace(files, shape=files.shape.with_layers(n, ""))), ids, ids * 0 + 1)
        for n in (0, 1)
    )
    np.testing.assert_allclose(lowest, whole[:1], atol=1e-6)


def test_frozen_features_are_three_layers_of_wordpiece_means(tiny_bert):
    long = Document("long", [SENTENCE * 30, [], SENTENCE, ["\u200b"]])
    embed = FrozenBert(find_bert(str(tiny_bert)))
    (short,), nothing, windowed = embed([Document("a", [SENTENCE]), Document("b", []), long])
    np.testing.assert_allclose(short[1, :4].T, EXPECTED["tiny"]["second_token_mean"], atol=5e-5)
    assert nothing == []
    assert [vectors.shape for vectors in windowed] == [(n, 16, 3) for n in (240, 0, 8, 1)]
    np.testing.assert_allclose(embed([long])[0][0], windowed[0], atol=1e-5)


@pytest.mark.parametrize("layers", [1, 2])
def test_frozen_features_of_the_first_wordpiece_end_in_the_last_layer(tiny_bert, layers):
    files = find_bert(str(tiny_bert))
    ((vectors,),) = FrozenBert(files, layers, "first")([Document("a", [SENTENCE])])
    assert vectors.shape == (8, 16, layers)
    first_and_last = np.array(EXPECTED["tiny"]["last_layer"])[[0, 2]]
    np.testing.assert_allclose(vectors[[0, -1], :4, -1], first_and_last, atol=5e-5)


def test_another_architecture_is_refused_by_name(tmp_path):
    write_bert(tmp_path)
    Path("config.json").write_text(json.dumps(BERT_CONFIG | {"model_type": "deberta"}))
    with pytest.raises(TfmdError, match="architecture is 'deberta'"):
        find_bert(str(tmp_path))


def test_a_folder_with_only_a_tokenizer_json(tmp_path):
    from tokenizers import BertWordPieceTokenizer

    vocabulary = write_bert(tmp_path) / "vocab.txt"
    BertWordPieceTokenizer(str(vocabulary), lowercase=False).save("tokenizer.json")
    vocabulary.unlink()
    assert_outputs(find_bert(str(tmp_path)), EXPECTED["tiny"])
    Path("tokenizer.json").write_text('{"model": {"vocab": 3}}')
    with pytest.raises(TfmdError, match="tokenizer.json: is no tokenizer of a BERT"):
        find_bert(str(tmp_path))


def test_a_roberta_reads_byte_pairs_and_counts_its_positions_from_two(tmp_path):
    """It is the tiny BERT in RoBERTa's layout, so the same ids must give the same outputs."""
    from tokenizers import ByteLevelBPETokenizer

    weights, text = load_file(write_bert(tmp_path) / "model.safetensors"), " She ran, didn't she?"
    name = "embeddings.position_embeddings.weight"
    weights[name] = np.concatenate([np.full((2, 16), 9, np.float32), weights[name]])
    name = "embeddings.word_embeddings.weight"
    weights[name] = np.resize(weights[name], (300, 16))
    save_file({f"roberta.{name}": value for name, value in weights.items()}, "model.safetensors")
    changed = {"model_type": "roberta", "max_position_embeddings": 66, "vocab_size": 300}
    Path("config.json").write_text(json.dumps(BERT_CONFIG | changed))
    Path("vocab.txt").unlink()
    theirs = ByteLevelBPETokenizer()
    theirs.train_from_iterator([text] * 2, 300, special_tokens=["<s>", "<pad>", "</s>", "<unk>"])
    theirs.save("tokenizer.json")

    files = find_bert(str(tmp_path))
    ours = Wordpieces(files.vocabulary)
    packed = ours.pack([ours.split(["She", "ran", ",", "didn", "'t", "she", "?"])], 64)
    assert packed.ids[0].tolist() == [0, *theirs.encode(text).ids, 2]
    assert 0 not in ours.split(["<s>"])[0]
    ids = np.array([EXPECTED["tiny"]["ids"]], np.int32)
    last = run_bert(loaded(files), ids, np.ones_like(ids))[-1].numpy()
    np.testing.assert_allclose(last[0, [1, 5, -2], :4], EXPECTED["tiny"]["last_layer"], atol=5e-5)


def test_an_xlm_roberta_reads_tokens_as_its_own_tokenizer_reads_the_text(tmp_path):
    from tokenizers import Tokenizer

    text = "Hun løp, og <så> sov hun/han."
    files = find_bert(str(write_xlm_roberta(tmp_path, text + " , .")))
    theirs, ours = Tokenizer.from_file("tokenizer.json"), Wordpieces(files.vocabulary)
    theirs.no_truncation()
    packed = ours.pack([ours.split(["Hun", "løp", ",", "og", "<så>", "sov", "hun/han", "."])], 64)
    assert packed.ids[0].tolist() == [0, *theirs.encode(text).ids, 2]
    assert min(min(ids) for ids in ours.split(["<s>", "</s>"])) > 3
    assert ours.split(["a\u030a"]) == ours.split(["å"])
    ids = np.array([EXPECTED["tiny"]["ids"]], np.int32)
    last = run_bert(loaded(files), ids, np.ones_like(ids))[-1].numpy()
    np.testing.assert_allclose(last[0, [1, 5, -2], :4], EXPECTED["tiny"]["last_layer"], atol=5e-5)


def test_a_missing_weight_is_named(tmp_path):
    weights = load_file(write_bert(tmp_path) / "model.safetensors")
    del weights["encoder.layer.1.output.dense.bias"]
    save_file(weights, "model.safetensors")
    with pytest.raises(TfmdError, match="encoder.layer.1.output.dense.bias is missing"):
        loaded(find_bert(str(tmp_path)))
