from spkgmm.evaluation.jackknife import Estimate
from spkgmm.evaluation.jackknife import Jackknife as Bootstrap

__all__ = ["Bootstrap", "Estimate"]
