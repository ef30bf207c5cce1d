"""The `imaging` section of the config."""

from oncostrat.study.section import Section


class Imaging(Section):
    pass
