from itemdif.study.scheduling.steps import run_step
from itemdif.study.training.steps import export

run_step(export, snakemake.input.study, snakemake.log[0])
