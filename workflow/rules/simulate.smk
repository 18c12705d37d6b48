rule simulate:
    """Run one block of replications of one cell through one suite."""
    output:
        "results/{study}/raw/{cell}/{suite}/{block}.parquet",
    log:
        "results/{study}/logs/{cell}/{suite}/{block}.log",
    params:
        job=lambda wildcards, output: job_of(wildcards, Path(output[0])),
    priority: job_priority
    group:
        job_group
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    run:
        # A script would start Python anew for each job. docs/performance.md has the cost of that.
        workers.simulate(params.job, log[0])


rule mark:
    """Mark the settings and the code that the steps after the simulation are to use."""
    output:
        touch("results/{study}/keys/{stage}.{key,[0-9a-f]+}"),
    localrule: True
    priority: 1
    resources:
        mem_mb=1,
        runtime=1,


rule describe:
    """Write the study's cells, suites and rules, which is all that the later steps know of it."""
    input:
        lambda wildcards: targets.markers(plan_of(wildcards))["study"],
    output:
        "results/{study}/study.json",
    log:
        "results/{study}/logs/describe.log",
    params:
        plan=plan_of,
    localrule: True
    priority: 1
    resources:
        mem_mb=1,
        runtime=1,
    run:
        params.plan.save()
