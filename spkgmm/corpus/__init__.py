"""Audio files, Lhotse manifests and the layouts of corpora."""
