"""What the classifier and the microenvironment comparison both read and write."""

import json
from importlib.metadata import version
from pathlib import Path

from oncostrat.scores.model import Model


def read_model(path: Path) -> Model:
    """Unlike `load_model`, this takes a model that selected nothing."""
    return Model.model_validate_json(path.read_bytes())


def signature_genes(path: Path) -> list[str]:
    """A fused score's other features are no genes, even if one is named like a gene."""
    model = read_model(path)
    others = {name for name, source in model.sources.items() if source.kind != "expression"}
    return list(dict.fromkeys(term.name for term in model.terms if term.source not in others))


def write_methods(
    path: Path, text: list[str], program: str, citations: list[str], **more: object
) -> None:
    content = {"text": text, "programs": {program: version(program)}, "citations": citations}
    path.write_text(json.dumps(content | more, indent=2, ensure_ascii=False) + "\n", "utf-8")
