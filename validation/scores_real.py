"""Run the recipes with their default validation on large real tables, through `oncostrat run`.

    python validation/scores_real.py FOLDER [head_neck] [lung1] [luad]

The tables come from ONCOSTRAT_TEST_DATA. Prints each score's verdict and its CPU time.
"""

import json
import resource
import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.scores.real import head_neck, lung1
from tests.support import DATA, ROOT, oncostrat, write_study


def luad(folder):
    shutil.copytree(ROOT / "config/papers/expression-signature", folder, dirs_exist_ok=True)
    if not (folder / "data").exists():
        (folder / "data").symlink_to(DATA / "expression/tcga_luad")


STUDIES = {
    "head_neck": lambda folder: write_study(folder, head_neck(DATA)),
    "lung1": lambda folder: write_study(folder, lung1(DATA)),
    "luad": luad,
}


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(root, *names):
    for name in names or STUDIES:
        folder, start = Path(root) / name, cpu_seconds()
        STUDIES[name](folder)
        oncostrat("run", folder, "--cores", 1)
        print(f"{name}: {cpu_seconds() - start:.0f} CPU seconds")
        for path in sorted(folder.glob("results/scores/*/summary.json")):
            summary = json.loads(path.read_text())
            print(f"  {summary['name']}: {len(summary['features'])} features, {summary['cohorts']}")
            for key in ("message", "headline", "apparent", "gain", "p_value"):
                print(f"    {key}: {summary[key]}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
