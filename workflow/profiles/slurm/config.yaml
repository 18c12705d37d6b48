# itemdif run --profile slurm
executor: slurm

default-resources:
  # Remove the # and give your cluster's names. Without them, Slurm's defaults apply.
  # slurm_account: my_account
  # slurm_partition: my_partition
  mem_mb: 1000
  runtime: 10

# Submissions in the queue at a time.
jobs: 100
# CPUs of one submission. With 1, the jobs of a group run in turn and their times add up.
cores: 1

# Simulation jobs in one submission, at most.
group-components:
  - simulate=8

# Seconds for a finished job's file to show on a shared file system.
latency-wait: 60
# Seconds between two looks at the queue.
seconds-between-status-checks: 15
