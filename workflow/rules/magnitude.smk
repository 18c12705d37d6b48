include: "magnitude_inputs.smk"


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
