executor: slurm
jobs: 200
# Downloads run on the submit node.
local-cores: 2
# Shared file systems can take a while to show a new file on another node.
latency-wait: 60
# squeue works on every cluster; sacct never answers on one that keeps no accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
