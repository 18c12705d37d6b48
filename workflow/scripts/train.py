from itemdif.study.scheduling.steps import run_step
from itemdif.study.training.steps import train

run_step(train, snakemake.input.study, snakemake.log[0])
