"""Hand arrays to R, and get its numbers back."""

import numpy as np
import pandas as pd

from tests.support import rscript


def from_r(folder, table, code):
    """Run code with the table as `d`. Each `show(name, values)` in it becomes an entry."""
    pd.DataFrame(table).to_csv(folder / "d.csv", index=False)
    prelude = """
        d <- read.csv(commandArgs(TRUE)[1])
        show <- function(name, values) cat("=", name, sprintf("%.17g", as.numeric(values)), "\\n")
    """
    lines = [line.split() for line in rscript(prelude + code, folder / "d.csv").splitlines()]
    return {
        words[1]: np.array([float(word.replace("NA", "nan")) for word in words[2:]])
        for words in lines
        if words[:1] == ["="]
    }


def survival_table(seed, patients=150, features=4):
    """Correlated features, whole months so that times tie, and about a third censored."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(patients, features)) + 0.5 * rng.normal(size=(patients, 1))
    x[:, 1] = x[:, 1] > 0
    time = rng.exponential(20 * np.exp(-0.6 * x[:, 0] + 0.7 * x[:, 1]))
    end = rng.uniform(5, 70, patients)
    table = pd.DataFrame(x, columns=[f"x{number}" for number in range(features)])
    return table.assign(time=np.ceil(np.minimum(time, end)), event=1 * (time <= end))
