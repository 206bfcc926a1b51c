# shellcheck shell=bash
# Where the work runs: on this machine's cores, unless this line names a queue or a Dask scheduler.
# export SPKGMM_SCHEDULER="slurm jobs=4 cores=8 memory=16GB walltime=04:00:00"
