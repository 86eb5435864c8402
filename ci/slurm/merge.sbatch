#!/usr/bin/env bash
# Merges the shards, however they ended, and draws the dashboard. It fails if there is a finding, or if a shard is
# missing or unfinished.
#SBATCH --job-name=tosafuzz-merge
set -euo pipefail
program=$1 shards=$2 out=$3 history=$4
folders=()
for ((shard = 1; shard <= shards; ++shard)); do folders+=("$out/shard-$shard"); done
exec "$program" report "${folders[@]}" --out "$out/merged" --history "$history"
