"""Small files of the same form as BERT, ELMo and GloVe."""

import json
import string
import zlib
from base64 import b64encode

import numpy as np
from safetensors.numpy import save_file

from tfmd import Document, Mention

PIECES = [
    *["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", ",", "[", "]", "-"],
    *["The", "the", "a", "of", "in", "on", "to", "She", "it", "her", "and", "##s", "##ed"],
    *string.ascii_letters,
    *(f"##{letter}" for letter in string.ascii_letters if letter != "s"),
]
BERT_CONFIG = {
    "model_type": "bert",
    "vocab_size": len(PIECES),
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 24,
    "max_position_embeddings": 64,
    "type_vocab_size": 2,
    "hidden_act": "gelu",
}


def write_bert(folder, seed=0, old_names=False):
    """A Hugging Face folder with random weights. RandomState's stream never changes."""
    rng = np.random.RandomState(seed)
    size, inner = BERT_CONFIG["hidden_size"], BERT_CONFIG["intermediate_size"]
    weights = {
        f"embeddings.{name}_embeddings.weight": rng.normal(0, 0.5, (rows, size))
        for name, rows in (("word", len(PIECES)), ("position", 64), ("token_type", 2))
    }
    norms = ["embeddings.LayerNorm"]
    for layer in range(BERT_CONFIG["num_hidden_layers"]):
        prefix = f"encoder.layer.{layer}."
        norms += [prefix + "attention.output.LayerNorm", prefix + "output.LayerNorm"]
        for name, shape in {
            "attention.self.query": (size, size),
            "attention.self.key": (size, size),
            "attention.self.value": (size, size),
            "attention.output.dense": (size, size),
            "intermediate.dense": (inner, size),
            "output.dense": (size, inner),
        }.items():
            weights[f"{prefix}{name}.weight"] = rng.normal(0, 0.25, shape)
            weights[f"{prefix}{name}.bias"] = rng.normal(0, 0.1, shape[0])
    for name in norms:
        weights[f"{name}.{'gamma' if old_names else 'weight'}"] = rng.normal(1, 0.1, size)
        weights[f"{name}.{'beta' if old_names else 'bias'}"] = rng.normal(0, 0.1, size)
    folder.mkdir(parents=True, exist_ok=True)
    stored = {"bert." * old_names + k: v.astype(np.float32) for k, v in weights.items()}
    save_file(stored, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(BERT_CONFIG))
    (folder / "vocab.txt").write_text("\n".join(PIECES) + "\n")
    return folder


def elmo_vectors(tokens, seed=0):
    """What `write_elmo`'s module gives for one sentence, worked out in NumPy."""
    words = _elmo_table(seed)[[min(len(token.encode()), 19) for token in tokens]]
    doubled = np.concatenate([words, words], axis=1)
    return np.stack([doubled, np.cumsum(doubled, axis=0), doubled * len(tokens)], axis=-1)


def _elmo_table(seed):
    return np.random.RandomState(seed).normal(size=(20, 8)).astype(np.float32)


def write_elmo(folder, seed=0):
    """A TensorFlow 1 hub module with ELMo's `tokens` signature and 16-wide layers."""
    import tensorflow.compat.v1 as tf1

    with tf1.Graph().as_default():
        tokens = tf1.placeholder(tf1.string, [None, None])
        lengths = tf1.placeholder(tf1.int32, [None])
        table = tf1.get_variable("table", initializer=_elmo_table(seed), use_resource=False)
        words = tf1.gather(table, tf1.minimum(tf1.strings.length(tokens), 19))
        doubled = tf1.concat([words, words], axis=2)
        outputs = {
            "word_emb": words,
            "lstm_outputs1": tf1.cumsum(doubled, axis=1),
            "lstm_outputs2": doubled * tf1.cast(lengths, tf1.float32)[:, None, None],
        }
        inputs = {"tokens": tokens, "sequence_len": lengths}
        signature = tf1.saved_model.predict_signature_def(inputs, outputs)
        with tf1.Session() as session:
            session.run(tf1.global_variables_initializer())
            builder = tf1.saved_model.Builder(str(folder))
            builder.add_meta_graph_and_variables(session, [], {"tokens": signature})
            builder.save()
    (folder / "tfhub_module.pb").write_bytes(b"\x08\x03")  # ModuleDef(format=FORMAT_V3)
    return folder


def write_vectors(path, words, size=6, seed=0):
    rng = np.random.RandomState(seed)
    lines = (f"{word} {' '.join(f'{x:.4f}' for x in rng.normal(size=size))}\n" for word in words)
    path.write_text("".join(lines), "utf-8")
    return path


def with_invisible_tokens(document):
    """The same document with a soft hyphen as a token before each token."""
    sentences = [[t for token in s for t in ("\u00ad", token)] for s in document.sentences]
    clusters = [[(2 * a + 1, 2 * b + 1) for a, b in cluster] for cluster in document.clusters]
    moved = (Mention(2 * m.start + 1, 2 * m.end + 1, label=m.label) for m in document.mentions)
    return Document(document.doc_key, sentences, clusters=clusters).with_mentions(moved)


def corenlp_answer(request):
    """In the form of `Bridge.java`'s. Pronouns and capitalised words are mentions, and equal
    words are linked."""
    words = [word for sentence in request["sentences"] for word in sentence]
    genders = {"she": "FEMALE", "her": "FEMALE", "he": "MALE", "his": "MALE", "it": "NEUTRAL"}
    own = [(n, n) for n, word in enumerate(words) if word.istitle() or word in genders]
    spans = request.get("spans", own)
    if request["job"] == "neural weights":
        return _neural_weights()
    if request["job"] == "neural inputs":
        return _neural_inputs(words, spans)
    if request["job"] != "analyse":
        chains = {}
        for start, end in spans:
            if (start, end) not in request["doubtful"]:
                chains.setdefault(tuple(words[start : end + 1]), []).append([start, end])
        return {"chains": [chain for chain in chains.values() if len(chain) > 1]}

    def facts(head):
        gender = genders.get(words[head].lower(), "UNKNOWN")
        kind = "PROPER" if words[head].istitle() else "NOMINAL"
        return [head, kind if gender == "UNKNOWN" else "PRONOMINAL", gender, "SINGULAR"]

    return {
        "tags": ["NNP" if word.istitle() else "NN" for word in words],
        "parents": [*range(1, len(words)), -1][: len(words)],
        "mentions": [[start, end, *facts(end)] for start, end in spans],
    }


def _packed(rows):
    return [b64encode(np.array(row, ">f4").tobytes()).decode() for row in rows]


def _neural_weights():
    """Random ones, for mentions of 16 numbers and pairs of 2."""
    rng = np.random.default_rng(0)
    return {
        name: [
            _packed(rng.normal(size=(units, columns)) / columns**0.5)
            for inputs, units in ((size, 64), (64, 32), (32, 1), (1, 1))
            for columns in (inputs, 1)
        ]
        for name, size in (("link", 2 * 16 + 2), ("new", 16))
    }


def _neural_inputs(words, spans):
    """A mention has a vector of its own, and a pair says whether the last words are equal."""
    seeds = (zlib.crc32(f"{start} {words[start : end + 1]}".encode()) for start, end in spans)
    pairs = [
        (earlier, later, int(words[spans[earlier][1]] == words[spans[later][1]]))
        for later in range(len(spans))
        for earlier in range(max(0, later - 50), later)
    ]
    return {
        "spans": spans,
        "vectors": _packed(np.random.default_rng(seed).normal(size=16) for seed in seeds),
        "kinds": _packed(np.eye(2) if pairs else []),
        "pairs": [number for pair in pairs for number in pair],
    }


def write_xlm_roberta(folder, text):
    """The tiny BERT in XLM-R's layout, with a SentencePiece vocabulary learnt from `text`."""
    from safetensors.numpy import load_file
    from tokenizers import SentencePieceUnigramTokenizer

    weights, size = load_file(write_bert(folder) / "model.safetensors"), 300
    name = "embeddings.position_embeddings.weight"
    weights[name] = np.concatenate([np.full((2, 16), 9, np.float32), weights[name]])
    name = "embeddings.word_embeddings.weight"
    more = np.random.RandomState(1).normal(0, 0.5, (size - len(PIECES), 16)).astype(np.float32)
    weights[name] = np.concatenate([weights[name], more])
    save_file({f"roberta.{k}": value for k, value in weights.items()}, folder / "model.safetensors")
    changed = {"model_type": "xlm-roberta", "max_position_embeddings": 66, "vocab_size": size}
    (folder / "config.json").write_text(json.dumps(BERT_CONFIG | changed))
    (folder / "vocab.txt").unlink()
    tokenizer = SentencePieceUnigramTokenizer()
    controls = ["<s>", "<pad>", "</s>", "<unk>"]
    tokenizer.train_from_iterator([text] * 3, size, False, controls, unk_token="<unk>")
    tokenizer.enable_truncation(2)  # as some models' files ask, to a greater length
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


def write_norwegian(path, documents, seed=0):
    """A CorefUD file with trees. Each name returns as a pronoun, and no thing returns."""
    rng, lines = np.random.RandomState(seed), ["# global.Entity = eid-etype-head-other"]
    people = [("Kari", "Hun"), ("Åse", "Hun"), ("Ola", "Han"), ("Bjørn", "Han")]
    things = ["sykkel", "båt", "hytte", "e-post", "lampe", "bok"]
    for number in range(documents):
        lines.insert(len(lines) - (number == 0), f"# newdoc id = {path.stem}-{number}")
        for story in range(4):
            name, pronoun = people[(number + story) % 4]
            who, first, second = (f"e{number}x{story}x{n}" for n in range(3))
            for subject, tag, verb, what in (
                (name, "PROPN", "kjøpte", first),
                (pronoun, "PRON", "solgte", second),
            ):
                words = [
                    (subject, tag, 2, f"Entity=({who}--1)"),
                    (verb, "VERB", 0, "_"),
                    ("en", "DET", 5, f"Entity=({what}--3"),
                    (rng.choice(["gammel", "liten", "rød"]), "ADJ", 5, "_"),
                    (rng.choice(things), "NOUN", 2, f"Entity={what})|SpaceAfter=No"),
                    (".", "PUNCT", 2, "_"),
                ]
                lines.append(f"# sent_id = {what}")
                lines.append(f"# text = {' '.join(word[0] for word in words[:-1])}.")
                for n, (form, upos, parent, misc) in enumerate(words, 1):
                    relation = "dep" if parent else "root"
                    lines.append(f"{n}\t{form}\t_\t{upos}\t_\t_\t{parent}\t{relation}\t_\t{misc}")
                lines.append("")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", "utf-8")
    return path
