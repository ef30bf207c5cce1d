"""What the Snakefile does before and after the jobs."""

import sys
from typing import Any

from oncostrat.errors import InputError
from oncostrat.preflight import check_study
from oncostrat.study.config import Study, load_study


def open_study(workflow: Any) -> Study:
    """Load the study. The process that the user started checks it; cluster jobs do not."""
    if not workflow.is_main_process:
        return load_study()
    try:
        return check_study(need_programs=not workflow.deployment_settings.deployment_method)
    except InputError as error:
        sys.exit(f"error: {error}")
