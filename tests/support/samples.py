"""Small inputs in each format, and ways to write and read them."""

import gzip
import io
import shutil
import zipfile
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path

from hypothesis import strategies as st

from tfmd import Mention
from tfmd.formats import WRITERS, parse_files, write_documents
from tfmd.formats.texts.text import from_text


def parse(text, name="file", **options):
    return parse_files({name: text.encode() if isinstance(text, str) else text}, name, **options)


def spans(document):
    return [mention.span for mention in document.mentions]


def conll(words, marks, name="bc/a", part="001"):
    rows = (
        f"{name}  0  {i}  {word}  NN  *  -  -  -  Ada  *  {marks.get(i, '-')}\n"
        for i, word in enumerate(words.split())
    )
    return f"#begin document ({name}); part {part}\n{''.join(rows)}\n#end document\n"


def conllu(*rows):
    return "".join(f"{id}\t{form}\t_\t_\t_\t_\t_\t_\t_\t{misc}\n" for id, form, misc in rows) + "\n"


FILES = {
    "jsonlines": '{"sentences": [["Zoë", "fed", "her", "fox"]], "clusters": [[[0,0]], [[2,3]]]}\n',
    "conll": conll("Zoë fed her fox", {0: "(1)", 2: "(2", 3: "2)"}),
    "conllu": "# newdoc id = a\n"
    + conllu(
        (1, "Zoë", "Entity=(e1-person)"),
        (2, "fed", "_"),
        (3, "her", "Entity=(e2-animal"),
        (4, "fox", "Entity=e2)|SpaceAfter=No"),
    ),
    "crac": "TOKEN\tMARKABLE\nZoë\tB-markable_1=set_1\nfed\nher\tB-markable_2=set_2\n"
    "fox\tI-markable_2=set_2\n",
    "iob": "Zoë\tB-person\tO\nfed\tO\tO\nher\tO\tB-animal\nfox\tO\tI-animal\n",
}


SAVED_AS = {
    "plain": lambda text: text.encode(),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 unmarked": lambda text: text.encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "trailing tabs": lambda text: text.replace("\n", "\t \n").encode(),
    "spaces for tabs": lambda text: text.replace("\t", "   ").encode(),
    "blank lines around": lambda text: f"\n\n{text}\n\n".encode(),
    "no last line break": lambda text: text.rstrip().encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def labelled(document):
    return [(mention.text, mention.label) for mention in document.mentions]


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writing:
        for name, content in files.items():
            writing.writestr(name, content)
    return archive.getvalue()


AWKWARD = st.sampled_from(
    [
        *"\"'“”’_.,:;!-—?#*@<()\n\r\t\x1c\u0301\u200b\u00ad🦊 é1",
        "n't",
        "Mr",
        "cannot",
        "<br />",
        "www.",
    ]
)


TEXTS = st.text() | st.lists(AWKWARD | st.text(max_size=3)).map("".join)


LABELS = st.sampled_from([None, "person", "cell_line", "X-1"])


@st.composite
def annotated(draw, bare):
    """Mentions nest and cross within sentences. Those of one chain do not cross."""
    document = draw(bare)
    edges = pairwise(accumulate(map(len, document.sentences), initial=0))
    possible = [(a, b) for first, stop in edges for a in range(first, stop) for b in range(a, stop)]
    chosen = draw(st.sets(st.sampled_from(possible), max_size=6)) if possible else set()
    clusters = []
    for start, end in sorted(chosen):
        fitting = [c for c in clusters if not any(a < start <= b < end for a, b in c)]
        if fitting and draw(st.booleans()):
            draw(st.sampled_from(fitting)).append((start, end))
        else:
            clusters.append([(start, end)])
    mentions = [Mention(*span, label=draw(LABELS)) for span in sorted(chosen)]
    return replace(document, clusters=clusters).with_mentions(mentions)


PRINTABLE = TEXTS.filter(lambda text: text.strip() and not {"\0", "\ufeff"} & set(text))


RAW = annotated(PRINTABLE.map(lambda text: from_text(text, "a_0")))


def written(documents, format):
    shutil.rmtree("out", ignore_errors=True)
    path = Path("out", "a_0" + WRITERS[format].ending)
    write_documents(documents, path, format)
    return path


def story():
    document = from_text("🦊 Mira saw the old\n  mill. She fed her fox there.", "story")
    labelled = {(1, 1): "person", (3, 5): "place", (7, 7): "person", (9, 9): "person"}
    labelled[9, 10] = "animal"
    document.clusters = [[(1, 1), (7, 7), (9, 9)], [(3, 5)], [(9, 10)]]
    return document.with_mentions(Mention(*span, label=label) for span, label in labelled.items())


class Terminal(io.BytesIO):
    def isatty(self):
        return True
