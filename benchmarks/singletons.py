"""What singleton probabilities cost: python benchmarks/singletons.py NOVEL

Times are those of whole processes, with and without in turn, so keep the machine idle.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from bundled import measure

from tfmd.cli.printing import print_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("novel", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--times", type=int, default=1, help="repeat the text, as one document")
    options = parser.parse_args()
    results: dict[str, list[list[str]]] = {"": [], "--singletons": []}
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder, "text.txt")
        text.write_bytes(options.novel.read_bytes() * options.times)
        for _ in range(options.runs):
            for flag, own in results.items():
                own.append(measure(["-m", "tfmd", "predict", str(text), *flag.split()], 1))
    rows = [["", "seconds", "CPU seconds", "peak GB", "each run's seconds"]]
    for flag, own in results.items():
        medians = (statistics.median(map(float, column)) for column in zip(*own, strict=True))
        rows.append(
            [f"predict {flag}", *(f"{m:.2f}" for m in medians), " ".join(r[0] for r in own)]
        )
    print_table(rows)


if __name__ == "__main__":
    main()
