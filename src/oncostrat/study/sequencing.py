"""The `sequencing` section of the config."""

from oncostrat.study.section import Section


class Sequencing(Section):
    pass
