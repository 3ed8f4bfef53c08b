"""Runs what benchmarks/gpu_export.py wrote, with JAX alone: python benchmarks/gpu_run.py FOLDER

It fails if a candidate's logit is 0.01 or more from the CPU's.
"""

import statistics
import sys
import timeit
from pathlib import Path

import jax
import jax.extend
import numpy as np
from jaxlib.xla_client import CompileOptions, DeviceList

TOLERANCE = 0.01


def is_like_the_cpu(path: Path) -> bool:
    stored, card = np.load(path.with_suffix(".npz")), jax.devices()[0]
    names = (name for name in stored.files if name.startswith("arr_"))
    arguments = [jax.device_put(stored[f"arr_{place}"]) for place, _ in enumerate(names)]
    source = path.read_text().replace("mhlo.copy", "stablehlo.convert")  # JAX lacks that dialect
    backend = jax.extend.backend.get_backend()
    program = backend.compile_and_load(source, DeviceList((card,)), CompileOptions())

    def run() -> jax.Array:
        return program.execute(arguments)[0].block_until_ready()

    found, wanted = (
        np.asarray(logits)[stored["candidates"]] for logits in (run(), stored["logits"])
    )
    difference = np.abs(found - wanted).max()
    milliseconds = 1000 * statistics.median(timeit.repeat(run, number=1, repeat=50))
    print(
        f"{path.stem} on {card.device_kind}: {stored['words']} words in {milliseconds:.2f} ms; "
        f"logits from {wanted.min():.1f} to {wanted.max():.1f}, off by at most {difference:.1e}"
    )
    return bool(difference < TOLERANCE)


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)  # TensorFlow has 64-bit indices
    verdicts = [is_like_the_cpu(path) for path in sorted(Path(sys.argv[1]).glob("*.mlir"))]
    sys.exit(not (verdicts and all(verdicts)))
