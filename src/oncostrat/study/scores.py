"""The `scores` section of the config."""

from oncostrat.study.section import Section


class Score(Section):
    pass
