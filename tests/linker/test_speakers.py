"""Speakers and addressees: as a user meets them, and how their ranker is trained."""

import csv
import io
import json
import pickle
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tfmd as package
from tfmd import Document, Mention
from tfmd.corpora import archives, quotation_corpora
from tfmd.corpora.open_corpora import RELEASES
from tfmd.document.voices import Speech, Voices
from tfmd.formats import read_documents, write_documents
from tfmd.linker.scenes import scenes_of
from tfmd.linker.speakers.features import FEATURES, Evidence, batch_of, gather_evidence
from tfmd.linker.speakers.ranker import Ranker
from tfmd.linker.speakers.settings import SpeakerSettings
from tfmd.metrics.voices import voices_report
from tfmd.runtime.stored import find_model

TALK = (
    "Nora met Mr. Kemp at the gate.\n\n“I have lost my glove,” said Nora, “and you have it.”\n\n"
    "“I have not,” said Mr. Kemp.\n\n“Then where is it?”\n\n“You left it at my\nhouse.”"
)
NORA, KEMP = "Nora", "Mr. Kemp"


@pytest.fixture(scope="module")
def linking():
    return package.load(chains=True)


def people(document):
    return [(q.speaker_name, q.addressee and q.addressee.name) for q in document.quotations]


def rows_of(table):
    return list(csv.DictReader(io.StringIO(table.removeprefix("\ufeff"))))


def test_tagged_and_untagged_turns_get_their_people_and_their_pronouns(linking):
    document = linking(TALK)
    assert people(document) == [(NORA, KEMP)] * 2 + [(KEMP, NORA), (NORA, KEMP), (KEMP, NORA)]
    for q in document.quotations:
        assert TALK[q.start_char : q.end_char] == q.text and 0.5 < q.score <= 1
    nora, kemp = sorted(document.entities[:2], key=lambda entity: entity.id)
    assert [m.text for m in nora.mentions] == ["Nora", "I", "my", "Nora", "You"]
    assert [m.text for m in kemp.mentions] == ["Mr. Kemp", "you", "I", "Mr. Kemp", "my"]
    assert (nora.speeches, nora.spoken_words, kemp.speeches, kemp.spoken_words) == (3, 13, 2, 9)
    assert document.narrator is None


def test_a_quotation_with_nobody_near_has_no_speaker(linking):
    (quotation,) = linking('"I am here, and I shall stay."').quotations
    assert (quotation.speaker, quotation.addressee, quotation.score) == (None, None, None)


def test_a_described_speaker_is_not_taken_for_the_one_who_has_a_name(linking):
    text = '"Who is there?" asked Mary.\n\n"It is I," said the ferryman.\n\n"And I," said a boy.'
    assert [speaker for speaker, _ in people(linking(text))] == ["Mary", "the ferryman", "a boy"]


def test_he_said_is_never_the_narrator(linking):
    text = 'I met a stout man.\n\n"Who are you?" I asked.\n\n"Nobody."\n\n"See!" he cried.'
    document = linking(text)
    assert document.quotations[-1].speaker_name == "a stout man"
    assert {mention.text for mention in document.narrator.mentions} == {"I"}


def test_a_reports_sources_speak_to_nobody(linking):
    text = (
        'Mayor Ann Holt opened the bridge. "You never know," she said.\n\nThe work took two years, '
        'and cost more than was planned. "It was worth it," said Tom Reed, the engineer.'
    )
    assert [(speaker[-4:], to) for speaker, to in people(linking(text))] == [
        ("Holt", None),
        ("Reed", None),
    ]


def test_the_i_of_speech_within_speech_is_the_inner_speakers(linking):
    text = "“Tom came in. He said, ‘I am hungry,’ and I fed him,” said Nora."
    document = linking(text)
    (quotation,) = document.quotations
    own = [m.start_char for m in quotation.speaker.mentions if m.text == "I"]
    assert quotation.speaker_name == NORA and text.index("I fed") in own
    (inner,) = (e for e in document.entities if e.name == "Tom")
    assert [m.text for m in inner.mentions] == ["Tom", "He", "I", "him"]


def test_the_table_and_a_stored_file_give_what_python_does(tfmd, linking):
    Path("talk.txt").write_text(TALK, "utf-8")
    rows = rows_of(tfmd.must("quotes", "talk.txt").out)
    assert [(row["speaker"], row["addressee"]) for row in rows] == people(linking(TALK))
    assert rows[-1]["text"] == "You left it at my house."
    tfmd.must("predict", "talk.txt", "--chains", "-o", "talk.jsonlines")
    record = json.loads(Path("talk.jsonlines").read_text("utf-8"))
    assert [0, 0] in record["clusters"][record["quotations"][0]["speaker"]]
    assert read_documents("talk.jsonlines")[0].quotations == linking(TALK).quotations
    record["quotations"][0]["speaker"] = record["quotations"][0]["addressee"]  # a correction
    Path("talk.jsonlines").write_text(json.dumps(record))
    assert rows_of(tfmd.must("quotes", "talk.jsonlines").out)[0]["speaker"] == KEMP
    assert "quotations: 5" in tfmd.must("convert", "talk.jsonlines", "-o", "talk.conllu").err
    record["quotations"][0]["speaker"] = 99
    Path("talk.jsonlines").write_text(json.dumps(record))
    assert "talk.jsonlines:1" in tfmd("quotes", "talk.jsonlines").error


def test_a_users_own_keys_of_those_names_are_kept(tfmd):
    own = {"quotations": ["To be"], "narrator": "Ann"}
    Path("a.jsonl").write_text(json.dumps({"sentences": [["I", "ran", "."]], **own}))
    assert own.items() <= tfmd("convert", "a.jsonl").json.items()
    linked = tfmd("predict", "a.jsonl", "--narrator", "Bo").json
    assert [linked[f"input_{key}"] for key in own] == list(own.values())
    assert (linked["narrator"], linked["narrator_name"]) == (0, "Bo")


def test_types_keep_the_quotations_and_only_the_speakers_of_that_type(linking):
    assert people(package.load(chains=True, types="person")(TALK)) == people(linking(TALK))
    assert people(package.load(chains=True, types="place")(TALK)) == [(None, None)] * 5


def test_a_pickled_detector_keeps_its_narrator():
    detector = pickle.loads(pickle.dumps(package.load(chains=True, narrator="Bo")))
    assert detector("I ran.").narrator.name == "Bo"
    for options in ({"narrator": "Bo"}, {"chains": True, "narrator": " "}):
        with pytest.raises(package.TfmdError, match="narrator"):
            package.load(**options)


def test_spacy_and_spark_give_the_same_quotations(linking):
    import pyarrow
    import spacy

    from tfmd.integrations.spark import rows

    wanted = linking(TALK).quotations
    nlp = spacy.blank("en")
    nlp.add_pipe("tfmd", config={"chains": True})
    doc = nlp(TALK)
    group = doc.spans["quotations"]
    assert [span.text for span in group] == [q.text for q in wanted]
    assert group.attrs["speakers"] == [q.speaker_name for q in wanted]
    assert doc.spans[group.attrs["speaker_chains"][2]][0].text == KEMP
    (row,) = pyarrow.array(next(rows.results(linking, [TALK.encode()])), rows.RESULT).to_pylist()
    found = [(q["text"], q["speaker"], q["addressee"]) for q in row["quotations"]]
    assert found == [(q.text, q.speaker.id, q.addressee.id) for q in wanted]


def test_blocks_of_turns_give_what_the_whole_does(linking, monkeypatch):
    ((_, scene),) = scenes_of(find_model("english-2"), [linking(f"{TALK}\n\n" * 25)])
    ranker, evidence = linking.stages[1].ranker, gather_evidence(scene, 12)
    whole = ranker.rank(evidence)
    monkeypatch.setattr("tfmd.linker.speakers.ranker._BLOCK_TURNS", 30)
    assert len(whole) == 100 and np.allclose(ranker.rank(evidence), whole, atol=1e-5)


def test_numpy_gives_what_keras_gives():
    from tfmd.linker.speakers.network import SpeakerNetwork
    from tfmd.nn.network import values_of

    rng, settings = np.random.default_rng(0), SpeakerSettings(hidden_size=8, speaker_rounds=3)
    candidates = np.array([[*rng.permutation(4)[:3], -1] for _ in range(9)], np.int32)
    evidence = Evidence(candidates, rng.normal(size=(9, 4, FEATURES)).astype(np.float16))
    inputs, network = (
        batch_of([(evidence, slice(0, 5)), (evidence, slice(5, 9))]),
        SpeakerNetwork(settings),
    )
    for turn, slot, step in np.argwhere(inputs["beside"]):
        other = divmod(inputs["beside"][turn, slot, step] - 1, 4)
        assert candidates[other] == candidates[turn, slot] and (other[0] < 5) == (turn < 5)
    ours = Ranker(values_of(network.named_weights()), settings).probabilities(inputs)
    np.testing.assert_allclose(ours, np.exp(network.scorer(inputs)[-1]), atol=1e-5)


def test_a_ranker_learns_a_corpus_of_its_own_and_is_exported(tfmd, linking):
    """In this corpus, one person says everything."""
    gold = linking(f"{TALK}\n\n" * 5)
    nora = gold.voices.speeches[0]
    speeches = [
        replace(s, speaker=nora.speaker, addressee=nora.addressee) for s in gold.voices.speeches
    ]
    write_documents([replace(gold, voices=Voices(speeches))], "odd.jsonlines")
    Path("talk.txt").write_text(TALK, "utf-8")
    paths = dict.fromkeys(("train_path", "eval_path", "test_path"), "odd.jsonlines")
    quick = {"max_epochs": 60, "warmup_steps": 0, "average_decay": 0, "speaker_rounds": 2}
    tfmd.must(
        "train", "english_2_speakers", **paths, **quick, more_train_paths="[]", eval_frequency=60
    )
    tfmd.must("export", "logs/english_2_speakers", "--quantize", "-o", "mine")
    rows = rows_of(tfmd.must("quotes", "talk.txt", "--speaker-model", "mine").out)
    assert [row["speaker"] for row in rows] == [NORA, NORA, KEMP, NORA, NORA], "but for its tag"
    assert tfmd("evaluate", "mine", "--json").json["voices"]["speakers"] == 0.8
    assert "--speaker-model" in tfmd("predict", "talk.txt", "--model", "mine").error
    assert "no quotations" in tfmd("evaluate", "mine", "--data", "talk.txt").error


def test_a_split_character_has_only_the_larger_part():
    words = "Ada Ada Ada Bo I you I".split()  # noqa: SIM905
    mentions = [
        Mention(n, n, extra={"kind": "name" if n < 4 else "pronoun", "head": n}) for n in range(7)
    ]

    def told(clusters, speakers):
        speeches = [Speech(4, 5, (speakers[0],) * 2, (3, 3)), Speech(6, 6, (speakers[1],) * 2)]
        clusters = [[(n, n) for n in cluster] for cluster in clusters]
        return Document("a", [words], clusters=clusters, voices=Voices(speeches)).with_mentions(
            mentions
        )

    gold, found = told([[0, 1, 2, 4, 6], [3, 5]], (0, 0)), told([[0, 1, 4], [2, 6], [3, 5]], (0, 2))
    wanted = {"names": 0.8, "speakers": 0.5, "addressees": 1, "I": 0.5, "you": 1}
    assert voices_report([(gold, found)])["voices"] == pytest.approx(wanted)


def test_the_corpora_keep_their_speakers_and_leave_out_the_novels_that_we_measure_on(
    shared, monkeypatch
):
    release = next(r for r in RELEASES if "litbank_quotations" in r.corpora)
    name, splits = archives.from_copy(release, shared / "corpora" / release.archive)[
        "litbank_quotations"
    ]
    keys = " ".join(document.doc_key for document in splits["train"])
    assert name == "LitBank's quotations" and len(splits["train"]) == 74
    assert not any(
        title in keys for title in ("158_emma", "pride_and", "dorian", "daisy", "alices")
    )
    monkeypatch.setattr(quotation_corpora, "PDNC_NOVELS", {"dev": "DaisyMiller"})
    with tarfile.open(shared / "corpora" / "pdnc.tar.gz") as archive:
        members = (m for m in archive if m.isfile() and "DaisyMiller" in m.name)
        files = {m.name.removeprefix("pdnc/"): archive.extractfile(m).read() for m in members}
    (novel,) = quotation_corpora.split_pdnc(files)["pdnc"]["dev"]
    first = rows_of(files["dev/DaisyMiller/quotation_info.csv"].decode())[0]
    assert len(novel.quotations) == 725 and novel.quotations[0].text == first["quoteText"]
    assert novel.quotations[0].speaker_name == first["speaker"]
