"""A Kaldi data directory, and the tools that check and rearrange one."""
