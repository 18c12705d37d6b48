rule train:
    """Fit the boosters to the training grids, and calibrate their intervals."""
    input:
        rows=lambda wildcards: targets.training_files(plan_of(wildcards)),
        marker=lambda wildcards: targets.markers(plan_of(wildcards))["training"],
        study=ancient("results/{study}/study.json"),
    output:
        "results/{study}/model/card.json",
    log:
        "results/{study}/logs/train.log",
    priority: 1
    resources:
        mem_mb=model_memory,
        runtime=lambda wildcards, input: 5 + int(input.size_mb) // 10,
    conda:
        as_installed
    script:
        "../scripts/train.py"


rule export:
    """Write the item-level rows of each grid as CSV."""
    input:
        rows=lambda wildcards: targets.feature_files(plan_of(wildcards)),
        study="results/{study}/study.json",
    output:
        "results/{study}/data/cells.csv",
    log:
        "results/{study}/logs/export.log",
    resources:
        mem_mb=model_memory,
        runtime=lambda wildcards, input: 2 + int(input.size_mb) // 100,
    conda:
        as_installed
    script:
        "../scripts/export.py"


rule score:
    """Score the models on the grids that did not train them, and complete the model card."""
    input:
        model="results/{study}/model/card.json",
        rows=lambda wildcards: targets.feature_files(plan_of(wildcards)),
        study="results/{study}/study.json",
    output:
        report("results/{study}/models.csv", category="{study}", subcategory="Tables"),
        report("results/{study}/conditions.csv", category="{study}", subcategory="Tables"),
        "results/{study}/release/card.json",
    log:
        "results/{study}/logs/score.log",
    priority: 1
    resources:
        mem_mb=model_memory,
        runtime=lambda wildcards, input: 5 + int(input.size_mb) // 50,
    conda:
        as_installed
    script:
        "../scripts/score.py"
