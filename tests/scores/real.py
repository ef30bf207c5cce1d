"""Studies of the real radiomics tables."""

HELD_OUT_CENTRE = "A6C 7072 - DESIGN_retro_UMCU"


def head_neck(data, **validation):
    table = data / "imaging/feature_tables/head_neck_4_centres.csv.gz"
    survival = {"time": "TimeToDeathOrLastFU", "event": "StatusDeath", "unit": "days"}
    families = ["Fractal", "GL*", "IH", "LocInt", "NG*", "Shape", "Stats", "Wavelet"]
    validation["hold_out_centres"] = HELD_OUT_CENTRE
    return {
        "patients": {
            "table": table,
            "id": "StudySubjectID",
            "centre": "ProtocolID",
            "endpoints": {"os": survival},
        },
        "tables": {
            "ct": {"table": table, "id": "StudySubjectID", "columns": [f"{f}_*" for f in families]}
        },
        "scores": {"texture": _best_subset(validation)},
    }


def lung1(data, **validation):
    table = data / "imaging/feature_tables/lung1.csv.gz"
    survival = {"time": "Survival.time", "event": "deadstatus.event", "unit": "days"}
    return {
        "patients": {
            "table": table,
            "id": "PatientID",
            "covariates": ["age", "gender", "Overall.Stage"],
            "endpoints": {"os": survival},
        },
        "tables": {
            "ct": {"table": table, "id": "PatientID", "columns": ["original_*", "wavelet*"]}
        },
        "scores": {"texture": _best_subset(validation)},
    }


def _best_subset(validation):
    return {"recipe": "best_subset", "features": "ct", "endpoint": "os", "validation": validation}
