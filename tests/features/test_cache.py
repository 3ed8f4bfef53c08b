import errno
import multiprocessing
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from stand_ins import elmo_vectors, write_elmo

from tfmd import Document, TfmdError
from tfmd.corpora.choices import EmbeddingChoices, write_choices
from tfmd.features import journal
from tfmd.features.cache import FeatureCache, stored_embedder
from tfmd.formats import write_documents
from tfmd.models.identities import Embedder
from tfmd.runtime.caching import CachedFeatures, choose_embedder

PATH = Path("elmo_cache.hdf5")
ELMO = Embedder("elmo", "somewhere", "e" * 64, 16, 3)
BERT = Embedder("bert", "elsewhere", "b" * 64, 16, 3)
FIRST = Document("nw/wsj/1", [["Zoë", "ran", "."], [], ["Go"]])
SECOND = Document("b", [["A", "longer", "sentence", "follows", "here"]])


def entry(document, seed=0):
    return document, [elmo_vectors(sentence, seed) for sentence in document.sentences]


def assert_holds(cache, document, seed=0):
    reader = cache.reader([document])
    for index, wanted in enumerate(entry(document, seed)[1]):
        if len(wanted):
            found = np.zeros_like(wanted)
            reader.read(0, index, 0, found)
            np.testing.assert_allclose(found, wanted, atol=1e-5)


def write_as_dali_md(document, **options):
    with h5py.File(PATH, "w") as file:
        for index, vectors in enumerate(entry(document)[1]):
            file.create_dataset(f"{document.doc_key}/{index}", data=vectors, **options)


def test_a_hub_module_is_cached_in_the_originals_layout_and_only_once(tfmd, tiny_elmo):
    write_documents([FIRST], "a.jsonlines")
    write_documents([SECOND], "b.jsonlines")
    assert "1 newly computed" in tfmd("cache", "a.jsonlines", "--embedder", tiny_elmo).out
    assert "2 documents, 1 newly computed" in tfmd("cache", "a.jsonlines", "b.jsonlines").out
    with h5py.File(PATH) as file:
        assert sorted(file) == ["b", "nw:wsj:1"]
        for name, document in (("nw:wsj:1", FIRST), ("b", SECOND)):
            for index, wanted in enumerate(entry(document)[1]):
                np.testing.assert_allclose(file[name][str(index)][...], wanted, atol=1e-5)


def test_changed_weights_in_the_same_folder_are_another_embedder(tfmd, tmp_path, tiny_elmo):
    write_documents([SECOND], "b.jsonlines")
    module = write_elmo(tmp_path / "module", seed=1)
    tfmd.must("cache", "b.jsonlines", "--embedder", module)
    module.rename("moved")
    write_elmo(module, seed=2)
    with pytest.raises(TfmdError, match="holds other weights"):
        CachedFeatures(PATH, stored_embedder(PATH)).fill([FIRST])
    assert "1 newly computed" in tfmd("cache", "b.jsonlines", "--embedder", module).out
    (other,) = Path().glob("elmo_cache.elmo-*.hdf5")
    assert_holds(FeatureCache(PATH, stored_embedder(PATH)), SECOND, seed=1)
    assert_holds(FeatureCache(PATH, stored_embedder(other)), SECOND, seed=2)


@pytest.mark.parametrize("key", ["a/b", "", ".", "é #1"])
def test_texts_that_share_a_key_keep_their_own_vectors(key):
    before, after = Document(key, [["one", "two"]]), Document(key, [["three", "four"]])
    cache = FeatureCache(PATH, ELMO)
    cache.add([entry(before)])
    assert cache.missing([before, after, after]) == [after]
    cache.add([entry(after)])
    assert_holds(cache, before)
    assert_holds(cache, after)


@pytest.mark.parametrize("options", [{}, {"compression": "gzip"}, {"dtype": "float64"}])
def test_a_dali_md_cache_is_elmo_and_is_checked_by_lengths(options):
    write_as_dali_md(SECOND, **options)
    cache = FeatureCache(PATH, ELMO)
    assert_holds(cache, SECOND)
    shorter = Document("b", [["Short"]])
    assert cache.missing([SECOND, shorter]) == [shorter]
    cache.add([entry(shorter)])
    assert_holds(cache, SECOND)
    assert_holds(cache, shorter)


def test_a_dali_md_cache_never_receives_other_vectors():
    write_as_dali_md(SECOND)
    stored = PATH.read_bytes()
    cache = FeatureCache(PATH, BERT)
    assert cache.missing([SECOND]) == [SECOND]
    cache.add([entry(SECOND, seed=1)])
    assert_holds(cache, SECOND, seed=1)
    assert PATH.read_bytes() == stored


def test_a_dali_md_cache_is_chosen_only_for_documents_that_it_holds(monkeypatch, tiny_bert):
    monkeypatch.setattr("tfmd.models.identities.ELMO_HANDLE", str(Path.cwd()))  # no ELMo there
    write_as_dali_md(SECOND)
    write_choices(EmbeddingChoices(Embedder("bert", str(tiny_bert), "b" * 64, 16, 3)))
    assert choose_embedder("auto", PATH, [SECOND]).kind == "elmo"
    assert choose_embedder("auto", PATH, [SECOND, FIRST]).kind == "bert"


def test_elmo_replaces_a_stand_in_whose_vectors_are_kept():
    FeatureCache(PATH, BERT).add([entry(FIRST, seed=1)])
    cache = FeatureCache(PATH, ELMO)
    assert (cache.missing([FIRST]), stored_embedder(PATH)) == ([FIRST], BERT)
    cache.add([entry(FIRST)])
    assert stored_embedder(PATH) == ELMO
    assert_holds(FeatureCache(PATH, ELMO), FIRST)
    assert_holds(FeatureCache(PATH, BERT), FIRST, seed=1)


def die_while_adding(writes):
    write = journal._JournaledFile.write
    left = iter(range(writes))

    def dying(self, data):
        written = write(self, data)
        if next(left, None) is None:
            os._exit(9)
        return written

    journal._JournaledFile.write = dying
    FeatureCache(PATH, ELMO).add([entry(SECOND)])


def test_a_kill_after_any_write_leaves_the_cache_as_it_was():
    cache = FeatureCache(PATH, ELMO)
    cache.add([entry(FIRST)])
    stored = PATH.read_bytes()
    for writes in range(100):
        process = multiprocessing.get_context("spawn").Process(
            target=die_while_adding, args=[writes]
        )
        process.start()
        process.join()
        if process.exitcode == 0:
            break
        assert process.exitcode == 9
        assert cache.missing([FIRST, SECOND]) == [SECOND]
        assert PATH.read_bytes() == stored
    assert writes > 3
    assert_holds(cache, FIRST)
    assert_holds(cache, SECOND)


def test_a_full_disk_is_reported_and_damages_nothing(monkeypatch):
    cache = FeatureCache(PATH, ELMO)
    cache.add([entry(FIRST)])
    stored = PATH.read_bytes()
    save = journal._JournaledFile._save

    def save_until_full(self, offset, length):
        if offset >= len(stored):
            raise OSError(errno.ENOSPC, "No space left on device")
        save(self, offset, length)

    monkeypatch.setattr(journal._JournaledFile, "_save", save_until_full)
    with pytest.raises(TfmdError, match="No space left"):
        cache.add([entry(SECOND)])
    assert PATH.read_bytes() == stored


def test_other_files_and_newer_formats_are_refused():
    PATH.write_text("<html>")
    with pytest.raises(TfmdError, match="is no feature cache"):
        FeatureCache(PATH, ELMO)
    with h5py.File(PATH, "w") as file:
        file.attrs["format_version"] = 2
    with pytest.raises(TfmdError, match="format 2"):
        FeatureCache(PATH, ELMO)
