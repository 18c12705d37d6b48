from itemdif.study.scheduling.steps import run_step
from itemdif.study.summaries.summarize import summarize

run_step(summarize, snakemake.input.study, snakemake.log[0])
