"""The release number. Cached outputs record it, and are remade when it changes."""

VERSION = "0.1.0"
