"""The inputs and resources of the rules in magnitude.smk."""


def feature_files(wildcards, training_only=False):
    study = STUDIES[wildcards.study]
    settings = study.settings.magnitude
    grids = settings.training + settings.calibration if training_only else study.grids
    suites = [name for name, suite in study.suites.items() if suite.features]
    return [path for grid in grids for suite in suites for path in raw_files(study, grid, suite)]


def model_code(wildcards):
    return f"itemdif.study.{STUDIES[wildcards.study].settings.magnitude.kind}_model"


def training_inputs(wildcards):
    """A new validation level, or a new title, trains nothing again."""
    study, files = STUDIES[wildcards.study], feature_files(wildcards, training_only=True)
    settings = study.settings.magnitude.model_dump(exclude={"export"})
    return [*files, stamp(study, "train", settings, sorted(files), code=model_code(wildcards))]


def exported(wildcards):
    return [f"results/{wildcards.study}/data"] * STUDIES[wildcards.study].settings.magnitude.export


def model_memory(wildcards, input):
    """The rows are held about four times over: as read, as joined, and in XGBoost's own form."""
    return 600 + 5 * int(input.size_mb)
