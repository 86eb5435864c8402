#!/usr/bin/env bash
# One shard, started by ./submit. If it is requeued, it goes on from its checkpoint.
#SBATCH --job-name=tosafuzz-shard
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail
program=$1 shards=$2 out=$3
shift 3
"$program" fuzz --shard "$SLURM_ARRAY_TASK_ID/$shards" --out "$out/shard-$SLURM_ARRAY_TASK_ID" --resume \
  --jobs "${SLURM_CPUS_PER_TASK:-1}" "$@" &
campaign=$!
# Slurm may signal this script alone. The campaign then saves its checkpoint, and the wait goes on until it has.
trap 'kill -TERM "$campaign"; stopped=1' TERM INT
wait "$campaign"
status=$?
if [[ -v stopped ]]; then
  wait "$campaign"
  status=$?
fi
# A finding is no failure of this job. The merge job's status is the campaign's.
exit $((status == 1 ? 0 : status))
