"""Chen Kaptur and Zhang (2024): four detectors in up to 15 groups."""

from itemdif.plugins import Function

PROVIDES = {"report": {"multigroup_paper": Function(f"{__name__}.report", "report")}}
