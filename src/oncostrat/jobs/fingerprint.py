"""A hash of a step's code, so that changing the code reruns the step and a comment does not."""

import ast
import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


@cache
def fingerprint(module: str, package: Path = PACKAGE) -> str:
    """Hash a module and all that it imports from the package, however indirectly.

    Importing from a subpackage itself, rather than from one of its modules, counts every file in
    it. That covers templates, and modules that are found at run time.
    """
    digests: dict[str, str] = {}
    waiting = _files(module, package)
    if not waiting:
        raise ModuleNotFoundError(module)
    while waiting:
        path = waiting.pop()
        name = path.relative_to(package).as_posix()
        if name not in digests:
            digests[name], imported = _inspect(path, package)
            waiting.extend(imported)
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()[:16]


def _files(module: str, package: Path) -> list[Path]:
    top, *parts = module.split(".")
    if top != package.name or not parts:
        return []
    path = package.joinpath(*parts)
    if path.is_dir():
        return [p for p in path.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
    source = path.with_suffix(".py")
    return [source] if source.is_file() else []


@cache
def _inspect(path: Path, package: Path) -> tuple[str, tuple[Path, ...]]:
    content = path.read_bytes()
    imported: list[Path] = []
    if path.suffix == ".py":
        tree = ast.parse(content)
        for node in _statements(tree):
            if isinstance(node, ast.Import):
                imported += [p for alias in node.names for p in _files(alias.name, package)]
            elif isinstance(node, ast.ImportFrom):
                source = node.module or ""
                for alias in node.names:
                    imported += _files(f"{source}.{alias.name}", package) or _files(source, package)
            elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                node.value.value = ""  # A docstring.
        content = ast.dump(tree).encode()
    return hashlib.sha256(content).hexdigest(), tuple(imported)


def _statements(node: ast.AST) -> list[ast.AST]:
    """Like `ast.walk`, but several times faster because it stays out of expressions."""
    found = [node]
    for parent in found:
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            found += getattr(parent, field, [])
    return found
