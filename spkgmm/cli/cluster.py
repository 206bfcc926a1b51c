"""The command that keeps one cluster up for all the steps of a script."""

import argparse
import os

from spkgmm.cli.commands import Commands, Job
from spkgmm.parallel import SCHEDULER_VARIABLE

HEADING = Job.CORPORA


def register(commands: Commands) -> None:
    commands.add("cluster", cluster).add_argument(
        "description",
        nargs="?",
        default=os.environ.get(SCHEDULER_VARIABLE) or "slurm",
        metavar="QUEUE",
        help=f"such as 'slurm jobs=4 cores=8 memory=16GB' (default: ${SCHEDULER_VARIABLE})",
    )


def cluster(args: argparse.Namespace) -> None:
    """Keep workers in a batch queue until the calling script ends.

    It prints the value for --scheduler. Recipes run this themselves.
    """
    parent = os.getppid()
    from spkgmm.parallel import batch_queue, local

    with batch_queue.started(args.description) as contact:
        print(contact, flush=True)
        local.wait_for_parent_to_end(parent)
