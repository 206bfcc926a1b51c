#!/usr/bin/env bash
exec "$(dirname -- "$0")/launch.sh" spk2utt-to-utt2spk "$@"
