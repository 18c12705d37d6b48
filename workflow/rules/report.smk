rule summarize:
    """Apply the decision rules to the raw rows, and give each rate its Monte Carlo error."""
    input:
        lambda wildcards: raw_files(STUDIES[wildcards.study]),
        lambda wildcards: study_stamp(wildcards, "summarize", code="itemdif.study.summarize"),
    output:
        report("results/{study}/rates.csv", category="{study}", subcategory="Tables"),
    log:
        "results/{study}/logs/summarize.log",
    priority: 1
    resources:
        mem_mb=1000,
        runtime=lambda wildcards: 5 + len(jobs_by_path(wildcards.study)) // 500,
    run:
        step("itemdif.study.summarize:summarize", wildcards, log)


rule render:
    """Draw the tables, the figures and the report from the summaries."""
    input:
        lambda wildcards: summaries(STUDIES[wildcards.study]),
        lambda wildcards: study_stamp(wildcards, "render", code="itemdif.report.study", data_under="report"),
    output:
        report("results/{study}/report.html", category="{study}", subcategory="Report"),
        report(directory("results/{study}/tables"), patterns=["{name}.csv"], category="{study}", subcategory="Tables"),
        report(directory("results/{study}/figures"), patterns=["{name}.png"], category="{study}", subcategory="Figures"),
    log:
        "results/{study}/logs/render.log",
    priority: 1
    resources:
        mem_mb=1000,
        runtime=10,
    run:
        step("itemdif.report.study:write_report", wildcards, log)


rule snapshot:
    """Refresh results/snapshot/ with the CSV files and PNG figures of every study in this run."""
    input:
        full_results,
    log:
        "results/snapshot.log",
    localrule: True
    resources:
        mem_mb=1,
        runtime=1,
    run:
        for study in STUDIES.values():
            snapshot(study.folder)
