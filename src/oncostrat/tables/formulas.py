"""Keep text from running as a formula when a result is opened in a spreadsheet."""

import re

# A lone sign (an allele, a strand) is no formula. Leading apostrophes count, so that a guarded
# cell can always be told from one that began with an apostrophe.
_FORMULA = re.compile(r"'*\s*[=+\-@].", re.DOTALL)


def guard(text: str) -> str:
    return "'" + text if _FORMULA.match(text) else text


def restore(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
