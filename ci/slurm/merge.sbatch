#!/usr/bin/env bash
# Merges the shards, however they ended, and draws the dashboard. It fails if a fault is new, back or worse,
# or if a shard is missing or unfinished.
#SBATCH --job-name=tosafuzz-merge
set -euo pipefail
program=$1 shards=$2 out=$3
shift 3
folders=()
for ((shard = 1; shard <= shards; ++shard)); do folders+=("$out/shard-$shard"); done
exec "$program" report "${folders[@]}" --out "$out/merged" "$@"
