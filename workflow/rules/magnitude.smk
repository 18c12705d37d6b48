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


rule train:
    """Fit the boosters to the training grids, and calibrate their intervals."""
    input:
        training_inputs,
    output:
        directory("results/{study}/model"),
    log:
        "results/{study}/logs/train.log",
    priority: 1
    resources:
        mem_mb=model_memory,
        runtime=lambda wildcards, input: 5 + int(input.size_mb) // 10,
    run:
        step("itemdif.study.training:train", wildcards, log)


rule export:
    """Write the item-level rows of each grid as CSV."""
    input:
        feature_files,
        lambda wildcards: study_stamp(wildcards, "export", code="itemdif.study.training"),
    output:
        directory("results/{study}/data"),
    log:
        "results/{study}/logs/export.log",
    resources:
        mem_mb=model_memory,
        runtime=lambda wildcards, input: 2 + int(input.size_mb) // 100,
    run:
        step("itemdif.study.training:export", wildcards, log)


rule score:
    """Score the models on the grids that did not train them, and complete the model card."""
    input:
        "results/{study}/model",
        feature_files,
        exported,
        lambda wildcards: study_stamp(wildcards, "score", code=model_code(wildcards)),
    output:
        report("results/{study}/models.csv", category="{study}", subcategory="Tables"),
        report("results/{study}/conditions.csv", category="{study}", subcategory="Tables"),
        directory("results/{study}/release"),
    log:
        "results/{study}/logs/score.log",
    priority: 1
    resources:
        mem_mb=model_memory,
        runtime=lambda wildcards, input: 5 + int(input.size_mb) // 50,
    run:
        step("itemdif.study.training:score", wildcards, log)
