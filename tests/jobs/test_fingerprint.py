import itertools

import pytest

from oncostrat.jobs.fingerprint import fingerprint

FILES = {
    "step.py": '"""Doc."""\ndef run():\n    from pkg.parts import used\n    import pkg.plugins\n',
    "parts/__init__.py": "",
    "parts/used.py": "from pkg.parts.deep import LIMIT\n",
    "parts/deep.py": "LIMIT = 1\n",
    "parts/unused.py": "X = 1\n",
    "plugins/__init__.py": "",
    "plugins/page.html": "<p>",
}


@pytest.fixture
def hashed(tmp_path):
    copies = itertools.count()

    def with_changes(changes):
        package = tmp_path / str(next(copies)) / "pkg"
        for name, text in (FILES | changes).items():
            (package / name).parent.mkdir(parents=True, exist_ok=True)
            (package / name).write_text(text)
        return fingerprint("pkg.step", package)

    return with_changes


@pytest.mark.parametrize(
    "changes",
    [{"parts/deep.py": "LIMIT = 2\n"}, {"plugins/page.html": "<b>"}, {"plugins/new.py": "X = 1"}],
)
def test_a_change_to_anything_a_step_reaches_changes_its_hash(hashed, changes):
    assert hashed(changes) != hashed({})


@pytest.mark.parametrize(
    "changes",
    [
        {"parts/deep.py": "# Why.\n\nLIMIT = (1)\n"},
        {"step.py": FILES["step.py"].replace("Doc.", "Other words.")},
        {"parts/unused.py": "X = 2\n"},
    ],
)
def test_comments_layout_and_unrelated_modules_do_not(hashed, changes):
    assert hashed(changes) == hashed({})
