"""The spkgmm command."""
