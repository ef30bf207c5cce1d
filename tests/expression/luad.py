"""The real TCGA-LUAD values and outcomes, served as a GDC project and a GEO series."""

import gzip

import numpy as np
import pandas as pd

from tests.expression import services
from tests.loopback import BROKEN, BUSY, CAPTCHA, CUT_OFF
from tests.support import write_study

SIGNATURE = ["ABCC2", "ARL2BP", "DKK1", "FUT1", "LRFN4", "PYGL", "SMNDC1", "SNAI2"]


def read_fpkm(data):
    path = data / "expression/tcga_luad/fpkm_protein_coding.tsv.gz"
    return pd.read_csv(path, sep="\t", engine="pyarrow")


def serve(server, data, fpkm):
    """Every third patient goes to GEO as an array. Each service starts with some faults."""
    folder = data / "expression"
    clinical = pd.read_csv(folder / "tcga_luad/clinical_cdr.tsv", sep="\t")
    at_geo = clinical.index % 3 == 0
    genes, values = fpkm[["gene_id", "gene_name"]], fpkm.iloc[:, 2:]
    is_geo = values.columns.str[:12].isin(clinical["bcr_patient_barcode"][at_geo])

    files = {code: services.star_file(genes, values[code]) for code in values.columns[~is_geo]}
    cases = [services.case_record(n, row) for n, row in clinical[~at_geo].iterrows()]
    paths = services.serve_project(server, "TCGA-LUAD", files, cases)
    server.fail("/gdc/files", BUSY, BROKEN)
    server.fail(paths[5], CUT_OFF)

    series = _serve_arrays(server, genes, values.loc[:, is_geo], clinical)
    server.fail(series, CAPTCHA, BUSY)

    for path in (
        "estimate/SI_geneset.gmt",
        "immune/TIL10_signature.txt",
        "genesets/h.all.v2023.1.Hs.symbols.gmt",
    ):
        server.add(f"/references/{path.partition('/')[2]}", (folder / path).read_bytes())
    common = gzip.decompress((folder / "estimate/common_genes.txt.gz").read_bytes())
    server.add("/references/common_genes.txt", common)


def _serve_arrays(server, genes, values, clinical):
    rows = clinical.set_index("bcr_patient_barcode").loc[values.columns.str[:12]]
    fields = pd.DataFrame(
        {
            "patient id": rows.index,
            "tissue": np.where(values.columns.str[13] == "0", "lung tumor", "adjacent normal lung"),
            "days to death or last contact": rows["OS.time"].to_numpy(),
            "dead": np.where(rows["OS"], "yes", "no"),
        },
        [f"GSM{1000 + n}" for n in range(len(rows))],
    )
    # Linear intensities on another scale, with a second and dimmer probe for each gene.
    bright = ((values + 1) * 50).round(1).set_axis(genes["gene_id"] + "_at")
    dim = (bright * 0 + 20).rename(index=lambda probe: f"{probe}_x")
    probes = pd.concat([dim, bright])
    services.serve_annot(
        server, "GPL570", dict(zip(probes.index, [*genes["gene_name"]] * 2, strict=True))
    )
    matrix = services.series_matrix(probes, fields, "GPL570")
    return services.serve_series(server, "GSE37745", {"GPL570": matrix})


def write_config(folder, server, data, validation, **expression):
    endpoint = {"time": "days to death or last contact", "event": "dead", "unit": "days"}
    tissue = {"field": "sample type", "case": "Primary Tumor", "control": "Solid Tissue Normal"}
    shared = {"endpoint": "os", "validation": validation}
    config = {
        "expression": {
            "services": services.addresses(server),
            "gene_names": data / "expression/hgnc/HGNC_genenames_20170418.txt.gz",
            "datasets": {
                "luad": {"gdc": "TCGA-LUAD", "group": tissue},
                "arrays": {"geo": "GSE37745", "endpoints": {"os": endpoint}},
            },
            "discovery": ["luad"],
            "enrichment": ["hallmark"],
            **expression,
        },
        "scores": {
            "signature": {
                "recipe": "lasso",
                "train": "luad",
                "validate": ["arrays"],
                "candidates": "discovery",
                **shared,
            },
            "published": {"model": "resistance8", "features": ["luad"], **shared},
        },
    }
    return write_study(folder, config)
