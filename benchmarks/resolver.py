"""A resolver's time and memory on one long text: python benchmarks/resolver.py MODEL NOVEL

Times are those of whole processes, so keep the machine idle.
"""

import argparse
import re
import tempfile
from pathlib import Path

from bundled import measure

from tfmd.cli.printing import print_table
from tfmd.io.textfile import decode, read_bytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("novel", type=Path)
    parser.add_argument("--words", type=int, nargs="+", default=[10_000, 50_000])
    options = parser.parse_args()
    words = re.findall(r"\S+\s*", decode(read_bytes(options.novel), str(options.novel)))
    rows = [["Words", "seconds", "CPU seconds", "peak GB"]]
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "text.txt")
        for count in options.words:
            start = words[:count]
            text.write_text("".join(start), encoding="utf-8")
            command = ["-m", "tfmd", "predict", str(text), "--model", options.model]
            rows.append([f"{len(start):,}", *measure(command, 1)])
    print_table(rows)


if __name__ == "__main__":
    main()
