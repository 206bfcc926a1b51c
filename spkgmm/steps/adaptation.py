"""The adaptation step: a system, and a few speakers recorded as the user's are, to a new system."""

import logging
from dataclasses import replace
from itertools import chain
from pathlib import Path

from spkgmm.artifacts import faults
from spkgmm.artifacts.outputs import scratch_for
from spkgmm.audio.channels import Channel
from spkgmm.frames.sources import read_data
from spkgmm.steps.training import SKIPPED, read_background, write_system
from spkgmm.systems import store
from spkgmm.training.fitting import adapt_system

logger = logging.getLogger(__name__)


def adapt(
    system_folder: Path,
    data_folder: Path,
    folder: Path,
    *,
    channel: Channel | None = None,
    skip_bad: bool = False,
) -> tuple[str, ...]:
    """Returns the new system's notes."""
    system, data = store.load_system(system_folder), read_data(data_folder, channel)
    config = replace(system.config, calibrate=True)
    inputs = chain(data.inputs(), [system_folder], store.system_files(system_folder))
    with write_system(folder, inputs) as new, scratch_for(folder) as work:
        background = read_background(config, data, work, skip_bad=skip_bad)
        system.check_dims(background.frames.dims)
        adapted = adapt_system(system, background)
        store.save_system(adapted, new)
        faults.record(background.frames.skipped, new / SKIPPED, folder / SKIPPED)
    for note in adapted.notes:
        logger.info("%s", note)
    return adapted.notes
