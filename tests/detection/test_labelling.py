from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from conftest import EXPORTED

import tfmd as package
from tfmd import Document, Mention
from tfmd.corpora.sample import read_sample
from tfmd.detection.distillation import labelling
from tfmd.detection.distillation.label_folder import LabelFolder
from tfmd.features import batching
from tfmd.formats import read_documents, write_documents
from tfmd.linker.scenes import scenes_of
from tfmd.runtime.stored import find_model

LABEL = ("label", "text", "--model", "english-1", "-o", "labels")
DOCUMENTS = [
    *(Document(d.doc_key, d.sentences) for d in read_sample()["train"]),
    Document("odd", [["The", "\u200b", "baker", "saw", "Lena"], []]),
    Document("empty", []),
]


@pytest.fixture(autouse=True)
def text(own_folder):
    write_documents(DOCUMENTS, "text")


def test_labels_are_the_teachers_probabilities_without_the_text(tfmd, monkeypatch):
    monkeypatch.setattr(batching, "_PART_WORDS", 30)
    assert tfmd(*LABEL).status == 0
    labels, teacher = LabelFolder(Path("labels")), package.load("english-1", threshold=0.02)
    for document, expected in zip(DOCUMENTS, teacher.pipe(DOCUMENTS), strict=True):
        sentences, taught, _ = labels.read(document)
        assert sentences == document.sentences
        totals, likeliest = Counter(), {}
        for start, end, label, percent in sorted(taught.tolist(), key=lambda entry: entry[3]):
            totals[start, end] += percent / 100
            likeliest[start, end] = labels.teacher.labels[label]
        for mention in expected.mentions:
            assert totals[mention.span] == pytest.approx(mention.score, abs=0.006)
        sure = [m for m in expected.mentions if m.score > 0.5]
        assert sum(likeliest[m.span] != m.label for m in sure) <= 1  # rounding can make a tie
    for shard in Path("labels").glob("*.npz"):
        with np.load(shard) as arrays:
            assert all(array.dtype.kind in "iu" for array in arrays.values())


def test_links_are_the_linkers_probabilities_summed_by_entity(tfmd, monkeypatch):
    monkeypatch.setattr(batching, "_PART_WORDS", 30)
    tfmd.must(*LABEL, "--model", "english-2", "--chains")
    labels, detector = LabelFolder(Path("labels")), find_model("english-2")
    for document in DOCUMENTS:
        wanted, offset = {}, 0
        for part, scene in scenes_of(detector, batching.cut_into_parts(document)):
            spans = [(start + offset, end + offset) for start, end in scene.table.spans.tolist()]
            first = {}
            for span, entity in sorted(zip(spans, scene.entity.tolist(), strict=True)):
                first.setdefault(entity, span)
            for row, span in enumerate(spans):
                wanted[span, None] = 1 - scene.links.probabilities[row].sum()
                for entity in first:
                    is_its = scene.entity[scene.links.antecedents[row]] == entity
                    wanted[span, first[entity]] = scene.links.probabilities[row, is_its].sum()
            offset += part.token_count
        links = labels.read(document).links.tolist()
        first = {entity: (start, end) for start, end, entity, *_ in reversed(links)}
        found = {((a, b), first.get(choice)): percent / 100 for a, b, _, choice, percent in links}
        assert found.keys() <= wanted.keys()
        assert {key: found.get(key, 0) for key in wanted} == pytest.approx(wanted, abs=0.15)
    assert "add --chains" in tfmd(*LABEL, "--model", "english-2").error


def test_raw_text_is_linked_in_parts_too(tfmd, monkeypatch):
    monkeypatch.setattr(batching, "_PART_WORDS", 10)
    Path("a.txt").write_text("Ada sold her bicycle.\n\nTom lost his hat. " * 2)
    tfmd.must("label", "a.txt", "--model", "english-2", "--chains", "-o", "labels")
    links = LabelFolder(Path("labels")).read(read_documents("a.txt")[0]).links.tolist()
    entity = {start: own for start, end, own, *_ in links if start == end}
    assert entity[0] == entity[2] != entity[10] == entity[12] != entity[15] == entity[17]


def test_a_stopped_run_goes_on_and_labels_nothing_twice(tfmd, monkeypatch):
    monkeypatch.setattr(labelling, "_SHARD_WORDS", 1)
    add = LabelFolder.add

    def add_and_stop(*arguments):
        add(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(LabelFolder, "add", add_and_stop)
        assert tfmd(*LABEL).status != 0
    rest = sum(document.token_count for document in DOCUMENTS[1:])
    assert f"labels: {rest:,} words newly" in tfmd(*LABEL).out
    assert "labels: 0 words newly" in tfmd(*LABEL).out


def test_labels_still_fit_text_that_is_split_in_another_way(tfmd):
    write_documents([Document("a", [["Ada", "'s", "mill"], ["It", "stood"]])], "text")
    tfmd.must(*LABEL)
    labels, other = LabelFolder(Path("labels")), Document("b", [["Ada's", "mill", "It", "stood"]])
    sentences, taught, _ = labels.read(other)
    assert sentences == [["Ada", "'s", "mill"], ["It", "stood"]]
    assert [3, 3] in taught[:, :2].tolist()
    assert labels.read(other.with_mentions([Mention(0, 1)])) is None
    assert labels.read(Document("a", [["Ida", "'s", "mill"], ["It", "stood"]])) is None


def test_what_does_not_belong_in_the_folder_is_refused(tfmd):
    assert "holds no labels" in tfmd(*LABEL[:-1], "text").error
    tfmd.must(*LABEL)
    assert "another model, english-1" in tfmd(*LABEL, "--model", EXPORTED).error
    (shard,) = Path("labels").glob("*.npz")
    damaged = bytearray(shard.read_bytes())
    damaged[len(damaged) // 2] ^= 0xFF
    shard.write_bytes(damaged)
    assert f"{shard}: cannot be read" in tfmd(*LABEL).error


def test_a_quantized_embedder_gives_close_labels_and_caches_nothing(tfmd, workspace, tiny_bert):
    tfmd.must("train", "tiny", embedder=tiny_bert)
    cached, found = Path("elmo_cache.hdf5").read_bytes(), []
    write_documents([document := Document("new", [["She", "saw", "the", "old", "mill"]])], "text")
    for folder, *flags in (["exact"], ["close", "--quantize"]):
        assert tfmd("label", "text", "--model", "logs/tiny", "-o", folder, *flags).status == 0
        found.append(np.zeros((5, 5)))
        starts, ends, _, percent = LabelFolder(Path(folder)).read(document)[1].T
        found[-1][starts, ends] = percent
    assert found[0].max() > 10
    np.testing.assert_allclose(*found, atol=2)
    assert Path("elmo_cache.hdf5").read_bytes() == cached
