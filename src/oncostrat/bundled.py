"""Where the Snakefile, workflow/, envs/, config/ and resources/ are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent

# A wheel carries them inside the package; a clone has them at its root.
ROOT = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
RESOURCES = ROOT / "resources"
