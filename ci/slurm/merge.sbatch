#!/usr/bin/env bash
# Merges the shards, however they ended. It fails if there is a finding, or if a shard is missing or unfinished.
#SBATCH --job-name=tosafuzz-merge
set -euo pipefail
program=$1 shards=$2 out=$3
folders=()
for ((shard = 1; shard <= shards; ++shard)); do folders+=("$out/shard-$shard"); done
exec "$program" report "${folders[@]}" --out "$out/merged"
