"""The `expression` section of the config."""

from oncostrat.study.section import Section


class Expression(Section):
    datasets: dict[str, object] = {}
