#!/usr/bin/env bash
exec "$(dirname -- "$0")/launch.sh" combine "$@"
