rule simulate:
    """Run one block of replications of one cell through one suite."""
    output:
        "results/{study}/raw/{cell}/{suite}/{block}.parquet",
    log:
        "results/{study}/logs/{cell}/{suite}/{block}.log",
    priority: job_priority
    resources:
        mem_mb=lambda wildcards: STUDIES[wildcards.study].settings.resources.mem_mb,
        runtime=job_minutes,
    run:
        simulate(wildcards, log)


rule stamp:
    """Record the settings and code that a later stage depends on."""
    output:
        "results/{study}/keys/{stage}.{key,[0-9a-f]+}",
    log:
        "results/{study}/logs/keys/{stage}.{key}.log",
    localrule: True
    priority: 1
    resources:
        mem_mb=1,
        runtime=1,
    run:
        renew_stamp(wildcards, output[0])
