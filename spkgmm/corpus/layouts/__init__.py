"""How each supported corpus arranges and names its files. One module per corpus."""
