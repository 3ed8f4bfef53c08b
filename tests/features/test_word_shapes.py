from dataclasses import replace

import numpy as np
import pytest

import tfmd as package
from tfmd import Document, Mention
from tfmd.corpora.bert_files import find_bert
from tfmd.detection.features import TrainingBatches
from tfmd.detection.network import build_network
from tfmd.detection.settings import DetectionSettings
from tfmd.features.inputs import Featurizer
from tfmd.features.rows import make_rows
from tfmd.formats import write_documents
from tfmd.models.description import Description
from tfmd.nn.bert import load_pretrained

TOKENS = ["She", "unwrapped", "NATO", "A", "iPhone", "."]


def described(bert, **chosen):
    files, settings = find_bert(str(bert)), DetectionSettings(encoder="bert", **chosen)
    return Description(settings, bert=files.shape, wordpieces=files.vocabulary)


def inputs_for(description, *sentences):
    rows = make_rows([Document("d", list(sentences))], 300)
    return Featurizer(description, {}).batch(rows, None).inputs


def encoded(bert, bfloat16=False, **chosen):
    description = described(bert, **chosen)
    encoder = build_network(description, bfloat16).encoder
    load_pretrained(encoder.bert, find_bert(str(bert)))
    return encoder(inputs_for(description, TOKENS, TOKENS[:2])).tokens.numpy()


@pytest.mark.parametrize("limit", [512, 8])
def test_each_piece_has_its_words_shape_also_in_windows(tiny_bert, limit):
    inputs = inputs_for(described(tiny_bert, word_shapes=True, max_bert_sent_len=limit), TOKENS)
    shapes = inputs["piece_shapes"]
    assert shapes.ravel()[inputs["first_pieces"][0]].tolist() == [5, 3, 9, 7, 11, 1]
    assert shapes.ravel()[inputs["first_pieces"][0, 1] + 1] == 4
    assert ((shapes > 0).sum(axis=1) == inputs["piece_mask"].sum(axis=1) - 2).all()


def test_shapes_start_without_any_effect_and_bfloat16_is_close(tiny_bert):
    plain = encoded(tiny_bert)
    np.testing.assert_allclose(encoded(tiny_bert, word_shapes=True), plain, atol=1e-5)
    rounded = encoded(tiny_bert, True, word_shapes=True)
    assert 1e-4 < np.abs(rounded - plain).mean() < 0.05 * np.abs(plain).mean()


def test_an_uncased_encoder_learns_case_and_its_export_keeps_it(tfmd, tmp_path):
    from stand_ins import write_bert

    bert = write_bert(tmp_path / "uncased")
    (bert / "tokenizer_config.json").write_text('{"do_lower_case": true}')
    sentences = [["she", word, "it"] for word in ("Will", "will")]
    write_documents([Document("d", sentences).with_mentions([Mention(1, 1)])], "gold")
    quick = {"max_epochs": 80, "learning_rate": 0.01, "bfloat16": "true", "eval_frequency": 80}
    outcome = tfmd(
        "adapt", "gold", "--encoder", bert, "-o", "m", "--export", "e", word_shapes="true", **quick
    )
    assert outcome.status == 0, outcome.err
    assert [mention.span for mention in package.load("e")(sentences).mentions] == [(1, 1)]


def test_a_share_of_the_sentences_changes_its_case_and_keeps_its_mentions(tiny_bert):
    description = described(tiny_bert, recased_share=0.3, batching="length", batch_words=9000)
    document = Document("d", [["She", "ran"]], [Mention(0, 0)])
    documents = [replace(document, doc_key=str(number)) for number in range(400)]
    batches = TrainingBatches(documents, description, Featurizer(description, {}), None)
    (rows,) = batches.epoch(0)
    texts = [" ".join(row.tokens) for row in rows]
    assert set(texts) == {"She ran", "she ran", "SHE RAN", "She Ran"}
    assert texts.count("She ran") == pytest.approx(280, abs=30)
    assert (batches.arrays(rows)["targets"] == [1, 0, 0]).all()
