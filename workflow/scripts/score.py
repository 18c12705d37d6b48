from itemdif.study.scheduling.steps import run_step
from itemdif.study.training.steps import score

run_step(score, snakemake.input.study, snakemake.log[0])
