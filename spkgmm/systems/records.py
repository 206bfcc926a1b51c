from spkgmm.systems.codec import decode, encode  # TRANSITION

__all__ = ["decode", "encode"]
