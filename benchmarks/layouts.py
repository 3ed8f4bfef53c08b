"""For growth.py: tables, exports and folders as other programs lay them out."""

import csv
import json
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow.parquet

from tfmd import Document
from tfmd.formats import write_documents


def layouts(documents: list[Document], folder: Path) -> Iterator[tuple[str, Path]]:
    """Yield what each input is, and where. They all hold the words of `documents`."""
    home = Path(tempfile.mkdtemp(dir=folder))
    rows: list[dict[str, Any]] = [{"id": n, "body": d.text} for n, d in enumerate(documents)]

    def put(name: str, text: str) -> Path:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text, "utf-8", newline="")
        return home / name

    with (home / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "body"), *(row.values() for row in rows)])
    yield "a table of texts", home / "a.csv"
    yield "records in an object", put("a.json", json.dumps({"data": rows}))
    table = pyarrow.Table.from_pylist([row | {"year": row["id"] // 10} for row in rows])
    pyarrow.parquet.write_to_dataset(table, home / "parts", partition_cols=["year"])
    yield "partitions", home / "parts"
    with zipfile.ZipFile(home / "a.zip", "w") as archive:
        for name, spans in (("admin", []), ("bo", [[3, 6, "person"]])):
            records = (row | {"body": f"😀 Ada {row['body']}", "label": spans} for row in rows)
            archive.writestr(f"{name}.jsonl", "\n".join(map(json.dumps, records)))
    yield "doccano's zip", home / "a.zip"
    for number, document in enumerate(documents):
        put(f"texts/{number}/report.txt", document.text or "")
        for name, version in (("admin", document.with_mentions([])), ("bo", document)):
            write_documents([version], home / f"export/annotation/{number}.txt/{name}.tsv")
    yield "files of one name", home / "texts"
    yield "INCEpTION's export", home / "export"
    sentences = [sentence for document in documents for sentence in document.sentences]
    for title, row in {
        "CoreNLP's columns": "{n}\t{word}\t_\tNN\tPERSON\t0\tdep\n",
        "Stanza's chains": "{n}\t{word}" + "\t_" * 7 + "\tcoref_chains=unit-id{n}\n",
        "CorefUD 0.x": "{n}\t{word}" + "\t_" * 7 + "\tClusterId=c{n}|MentionSpan={n}\n",
    }.items():
        blocks = ("".join(row.format(n=n, word=w) for n, w in enumerate(s, 1)) for s in sentences)
        yield title, put(f"{title}.conll", "\n".join(blocks))
