"""Huang and Ishii (2024): M-DIF, a pretrained estimate of the size of DIF."""

from itemdif.plugins import Function

PROVIDES = {
    "report": {
        "mdif_paper": Function(f"{__name__}.report", "report"),
        "general_model": Function(f"{__name__}.against_general", "report"),
    },
    "model": {"paper": Function(f"{__name__}.model", "train")},
    "model report": {"paper": Function(f"{__name__}.report", "add_paper_model")},
}
