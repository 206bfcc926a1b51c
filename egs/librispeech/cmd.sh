# shellcheck shell=bash
# Where the work runs: on this machine's cores, unless this line names a Dask scheduler.
# export SPKGMM_SCHEDULER=tcp://host:8786
