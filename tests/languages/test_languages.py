"""The language setting: splitting, word lists, the notice, and a model from a CorefUD folder."""

import json
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
import stand_ins
from conftest import EXPORTED
from hypothesis import given, settings
from hypothesis import strategies as st

import tfmd as package
from tfmd import Document, Mention, TfmdError
from tfmd.cli import main
from tfmd.corpora.split_files import find_split_files
from tfmd.formats import read_documents, write_documents
from tfmd.formats.texts.text import from_text
from tfmd.languages.familiar import FamiliarWords, LanguageCheck
from tfmd.languages.heads import guess_heads
from tfmd.languages.lists import lists_of
from tfmd.languages.segmentation import segment
from tfmd.linker.heads.guess import HeadGuess
from tfmd.models.folder import WEIGHTS, read_arrays, read_description
from tfmd.nn.settings import WORD_EMBEDDINGS
from tfmd.settings.experiments import load_experiment
from tfmd.workflows.adapt.settings import starting_settings

STORY = "Kari kjøpte en gammel e-post. Hun solgte en liten båt."
NORWEGIAN = (
    "Naboen vår solgte sykkelen sin i går, fordi hun skulle flytte til byen og ikke trengte den."
)
DUTCH = "Gisteren verkocht onze buurvrouw haar fiets, omdat zij naar een grote stad zou verhuizen."
ENGLISH = "Our neighbour sold her bicycle yesterday, because she was going to move to the city."
NOTICE = "does not look like"


@pytest.mark.parametrize(
    ("language", "text", "wanted"),
    [
        ("no", "Hør f.eks. her. Den 3. mai kom Ola.", "Hør f.eks. her .|Den 3. mai kom Ola ."),
        ("no", "«Hei!» sa hun. «Kom. Gå.» Så", "« Hei ! » sa hun .|« Kom .|Gå . »|Så"),
        ("no", "E-post\n\nBarne- og ungdoms-\nskole.", "E-post|Barne- og ungdoms-\nskole ."),
        ("nl", "'t Is zo'n dag. M. Myriel kwam.", "'t Is zo'n dag .|M. Myriel kwam ."),
        ("fr", "« L'ami d'Ada dort. » Aujourd'hui", "« L' ami d' Ada dort . »|Aujourd'hui"),
        ("de", "„Komm.“ Am 3. Mai kam z.B. Dr. Ott.", "„ Komm . “|Am 3. Mai kam z.B. Dr. Ott ."),
        ("zh", "他来了。「她走了。」我呢？", "他 来 了 。|「 她 走 了 。 」|我 呢 ？"),
        ("cu", "Се <b>слово</b>. Инъ a@b.org", "Се <b> слово </b> .|Инъ a@b.org"),
    ],
)  # fmt: skip
def test_raw_text_is_split_as_its_languages_corpora_have_it(language, text, wanted):
    sentences = from_text(text, language=language).sentences
    assert "|".join(map(" ".join, sentences)) == wanted


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.text("aB3 .!'«»\"-\n\r()。字😀\u00ad\u0301", max_size=40) | st.text(max_size=20),
    st.sampled_from(["no", "nl", "fr", "ja", "cu"]),
    st.booleans(),
)
def test_every_character_is_in_one_token(text, language, lines):
    sentences = list(segment(text, lines, language))
    places = [place for sentence in sentences for span in sentence for place in range(*span)]
    assert all(sentences) and places == sorted(set(places))
    assert set(places) >= {place for place, character in enumerate(text) if not character.isspace()}


def test_norwegian_is_split_nearly_as_narc_is(shared):
    path = shared / "corpora" / "narc" / "bokmaal-dev.conllu.gz"
    gold = found = right = 0
    for document in read_documents(path):
        texts = [x.removeprefix("# text = ") for x in document.original.lines if "# text = " in x]
        ours = from_text("\n".join(texts), lines=True, language="no").sentences
        right += sum(a == b for a, b in zip(ours, document.sentences, strict=True))
        gold, found = (
            gold + len(texts),
            found + len(from_text(" ".join(texts), language="no").sentences),
        )
    assert right > 0.95 * gold and 0.85 * gold < found <= gold


@pytest.mark.parametrize(
    ("given", "code"), [("no", "no"), ("NL", "nl"), ("eng", "en"), ("pt_BR", "pt")]
)
def test_a_language_is_stored_as_its_code(given, code):
    assert load_experiment("biaffine_gum", None, [f"language={given}"]).settings.language == code


def test_what_is_no_language_is_refused(tfmd):
    assert "ISO 639" in tfmd("train", "biaffine_gum", language="norwegian").error
    assert "ISO 639" in tfmd("convert", "-", "--to", "conll", "--language", "cz").error
    assert "English alone" in tfmd("train", "sieve_conll", language="no").error
    with pytest.raises(TfmdError, match="ISO 639"):
        read_documents("a.txt", language="?")


def test_stored_models_are_english_and_the_experiments_name_theirs():
    assert {package.load(model).language for model in ("english-1", "english-2")} == {"en"}
    assert "language" not in json.loads((EXPORTED / "export.json").read_text())["model"]["settings"]
    languages = [
        load_experiment(f"biaffine_{name}").settings.language for name in ("narc", "openboek")
    ]
    assert languages == ["no", "nl"]


def test_english_lists_do_not_speak_for_another_language():
    english, norwegian = lists_of("en"), lists_of("no")
    assert english.is_pronoun(["her"]) and not norwegian.is_pronoun(["her"])
    assert (english.stem("Hans"), norwegian.stem("Hans")) == ("han", "hans")
    words = ["de", "to", "barna", ",", "Ola"]
    assert [guess_heads(lists, words, [(0, 4)])[0] for lists in (english, norwegian)] == [0, 2]


def test_without_trees_heads_and_kinds_are_guessed():
    words = [["Ze", "zag", "de", "burgemeester", "van", "Digne"], ["ze", "of", "ze"]]
    spans = [(0, 0), (2, 5), (5, 5), (6, 6), (8, 8)]
    document = Document("", words).with_mentions(Mention(*span) for span in spans)
    (guessed,) = HeadGuess([document])([document])
    found = [(m.head, m.kind) for m in guessed.mentions[:3]]
    assert found == [(0, "pronoun"), (3, "nominal"), (5, "name")]


@pytest.mark.parametrize(
    "text",
    [
        NORWEGIAN,
        DUTCH,
        "Notre voisine a vendu son vélo hier, parce qu'elle allait déménager dans une autre ville.",
        "Unsere Nachbarin hat gestern ihr Fahrrad verkauft, weil sie bald in eine Stadt zieht.",
        "Вчера наша соседка продала свой велосипед, потому что она переезжает в город.",
        "我们的邻居昨天卖掉了她的自行车。",
    ],
)
def test_foreign_text_is_noticed(text):
    assert LanguageCheck(None).is_foreign_after(from_text(text))


@pytest.mark.parametrize(
    "text",
    [
        "Ada ran.",
        "Bjørn Åsheim, Ngozi Okonjo-Iweala, Ludwig van der Rohe and 山田太郎 met in Tromsø.",
        "Call os.makedirs(tmpdir, exist_ok=True), then argsort:\n\nidx = np.argsort(xs) # tmp",
        f"She opened the letter and read it to us. “{NORWEGIAN}” We had no idea what it meant, "
        "and so we asked the teacher, who had lived there for many years.",
        "The lymphotropic retrovirus transactivates the kappa enhancer in monocytic cells.",
        "SALE ENDS FRIDAY 12:00 !!! www.example.org",
    ],
)
def test_english_with_names_code_or_a_quotation_is_not(text):
    assert not LanguageCheck(None).is_foreign_after(from_text(text))


def test_the_notice_is_right_on_whole_corpora(shared):
    folder = shared / "corpora"
    norwegian = read_documents(folder / "narc" / "bokmaal-dev.conllu.gz")
    dutch = read_documents(folder / "openboek" / "dev.conll.gz")
    english = read_documents(shared / "samples" / "genia.xml")
    english += read_documents(next((folder / "ewt").glob("*dev*")))

    def noticed(documents, familiar=None):
        return {LanguageCheck(familiar).is_foreign_after(document) for document in documents}

    assert (noticed(english), noticed(norwegian + dutch)) == ({False}, {True})
    familiar = FamiliarWords.of(norwegian[:10])
    assert noticed(norwegian[10:], familiar) == {False}
    assert noticed(dutch + english[:5], familiar) == {True}


@pytest.mark.parametrize("command", ["predict", "entities"])
def test_the_notice_comes_once_for_each_input(tfmd, command):
    Path("a.txt").write_text(NORWEGIAN, "utf-8")
    Path("b.txt").write_text(ENGLISH)
    Path("c.csv").write_text("text\n" + "Hun solgte sykkelen\nVi kjøpte ikke båten\n" * 40, "utf-8")
    outcome = tfmd(command, "a.txt", "b.txt", "c.csv", "--to", "csv")
    notices = [line for line in outcome.err.splitlines() if NOTICE in line]
    assert [line.split(": ")[1] for line in notices] == ["a.txt", "c.csv"]
    assert all("tfmd adapt" in line and "--language" in line for line in notices)
    assert outcome.status == 0 and NOTICE not in outcome.out


def test_python_and_evaluate_give_it_too(tfmd, caplog):
    documents = list(package.load().pipe([ENGLISH[:20], NORWEGIAN, DUTCH]))
    assert caplog.text.count(NOTICE) == 1 and "text_1: " in caplog.text
    write_documents(documents[1:], "gold.jsonlines")
    assert tfmd("evaluate", "english-2", "--data", "gold.jsonlines").err.count(NOTICE) == 1


@pytest.mark.parametrize(
    ("names", "train", "dev"),
    [
        ("no-x-train.conllu no-x-dev.conllu no-x-test.conllu README.md", [0], [1]),
        ("a-train.conllu.gz b-train.conllu.gz a-minidev.conllu.gz", [0, 1], [2]),
        ("train/a.conll development/b.conll test/c.conll", [0], [1]),
        ("train.iob test.iob", [0], []),
        ("night-train.conll harbour.conll blood_test.conll", None, None),
        ("restrain.conll", None, None),
    ],
)  # fmt: skip
def test_a_corpus_folders_splits_are_found(names, train, dev):
    paths = [Path("corpus", name) for name in names.split()]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    wanted = train and tuple([str(paths[n]) for n in places] for places in (train, dev))
    assert find_split_files("corpus") == wanted


def test_another_language_starts_from_a_multilingual_encoder(caplog):
    caplog.set_level("INFO", "tfmd")
    chosen = starting_settings(None, None, [], None, "no")
    assert "multilingual" in chosen.bert_model and chosen.bert_model in caplog.text
    assert not chosen.start_from and starting_settings(None, None, [], None, "en").start_from


@pytest.fixture(scope="module")
def norsk(tmp_path_factory):
    """A folder with the model `norsk`, its export `light`, and the corpus that trained them."""
    with chdir(tmp_path_factory.mktemp("norsk")):
        train = stand_ins.write_norwegian(Path("corpus/no-corefud-train.conllu"), 12)
        stand_ins.write_norwegian(Path("corpus/no-corefud-dev.conllu"), 3, seed=1)
        Path("corpus/no-corefud-test.conllu").write_text("must not be read")
        stand_ins.write_xlm_roberta(Path("encoder"), " ".join(read_documents(train)[0].tokens))
        quick = "learning_rate=0.01 scorer_learning_rate=0.01 batch_words=200 max_epochs=40"
        quick += " eval_frequency=1000 bfloat16=false"
        arguments = "adapt corpus --language no -o norsk --encoder encoder --export light"
        assert main([*arguments.split(), *(f"--set={s}" for s in quick.split())]) == 0
        return Path.cwd()


def test_a_model_from_a_corefud_folder_reads_raw_text(norsk, tfmd):
    description = read_description(norsk / "norsk")
    assert description.settings.language == "no"
    assert description.dev_corpus.name.endswith("no-corefud-dev.conllu")
    outcome = tfmd(
        "predict", "--model", norsk / "norsk", "--chains", "--singletons", "--text", STORY
    )
    record = outcome.json
    assert not outcome.err and record["sentences"][0][-2] == "e-post"
    assert [
        (m["text"], m["kind"], m["singleton_probability"] > 0.5) for m in record["mentions"]
    ] == [
        ("Kari", "name", False),
        ("en gammel e-post", "nominal", True),
        ("Hun", "pronoun", False),
        ("en liten båt", "nominal", True),
    ]
    assert [[0, 0], [6, 6]] in record["clusters"] and record["mentions"][1]["head"] == 4


def test_its_language_splits_every_kind_of_input(norsk, tfmd):
    Path("a.txt").write_text("Ola's bok.")
    Path("b.csv").write_text("text\nOla's bok.\n")
    for flags, first in (([], "Ola's"), (["--language", "en"], "Ola")):
        lines = tfmd(
            "predict", "a.txt", "b.csv", "--model", norsk / "light", *flags
        ).out.splitlines()
        assert [json.loads(line)["sentences"][0][0] for line in lines] == [first] * 2
    assert package.load(norsk / "light")("Ola's bok.").tokens[0] == "Ola's"
    said = tfmd("predict", "--text", ENGLISH, "--model", norsk / "light").err
    assert f"{NOTICE} the model's language (no)" in said


def test_its_export_moves_and_runs_without_tensorflow(norsk):
    shutil.copytree(norsk / "light", "moved")
    code = (
        "import sys, tfmd; sys.modules['tensorflow'] = None; "
        f"d = tfmd.load('moved', chains=True, singletons=True)({STORY!r}); "
        "print(d.chains, [m.singleton_probability > 0.5 for m in d.mentions])"
    )
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ran.stdout == "[[(0, 0), (6, 6)]] [False, True, False, True]\n", ran.stderr


def test_udapi_reads_its_output(norsk, tfmd):
    import udapi

    Path("story.txt").write_text(STORY, "utf-8")
    tfmd.must("predict", "story.txt", "--model", norsk / "light", "--chains", "-o", "story.conllu")
    entities = udapi.Document("story.conllu").coref_entities
    heads = [[mention.head.form for mention in entity.mentions] for entity in entities]
    assert sorted(heads) == [["Kari", "Hun"], ["båt"], ["e-post"]]


def test_frozen_embeddings_stay_while_the_layers_learn(norsk):
    from safetensors.numpy import load_file

    before = load_file(norsk / "encoder" / "model.safetensors")
    after = read_arrays(norsk / "norsk" / WEIGHTS)
    for name, stays in ((WORD_EMBEDDINGS, True), ("encoder/bert/embeddings.LayerNorm.bias", False)):
        pretrained = before[name.replace("encoder/bert/", "roberta.")]
        assert np.array_equal(after[name], pretrained) == stays


def test_onward_training_keeps_the_language_and_english_stages_are_named(norsk, tfmd):
    dev = norsk / "corpus" / "no-corefud-dev.conllu"
    tfmd.must("adapt", dev, "--model", norsk / "norsk", "-o", "more", "--no-chains", max_step=1)
    assert package.load("more").language == "no"
    said = tfmd("predict", "--text", STORY, "--model", "more", "--chains", "--singletons").err
    assert said.count("is for 'en', so its results may be poor") == 2


def test_adapt_asks_for_the_language_of_foreign_documents(norsk, tfmd):
    arguments = norsk / "corpus", "--encoder", norsk / "encoder", "--no-chains", "-o", "new"
    assert "add --language CODE" in tfmd("adapt", *arguments, max_step=1, bfloat16="false").err


@pytest.mark.usefixtures("workspace")
def test_a_resolver_trains_and_predicts_without_lists(tfmd):
    small = {"task": "coreference", "scorer": "ffnn", "batching": "document", "max_step": 1}
    assert tfmd("train", "tiny", "--language", "no", match_features="true", **small).status == 0
    document = package.load("logs/tiny")("Ola's bok er her.")
    assert document.tokens[0] == "Ola's" and read_description(Path("logs/tiny")).familiar.words
