#!/bin/sh
# Indexes a drmemtrace as a Slurm job array, one shard a task:
#
#     sbatch --array=1-32 corelane-index.sbatch CACHE_DIR TRACE...
#
# Every node must see both folders under the same paths and run the same build of Corelane. Set CORELANE to the
# program if it is not in PATH. To repeat some tasks of such an array, set SHARDS to its size:
#
#     SHARDS=32 sbatch --array=7,19 corelane-index.sbatch CACHE_DIR TRACE...
#
#SBATCH --job-name=corelane-index
#SBATCH --array=1-8
#SBATCH --ntasks=1
#SBATCH --requeue
set -eu

if [ $# -lt 2 ] || [ -z "${SLURM_ARRAY_TASK_ID:-}" ]; then
    echo "usage: sbatch --array=1-N corelane-index.sbatch CACHE_DIR TRACE..." >&2
    exit 2
fi
cache=$1
shift

if [ -n "${SHARDS:-}" ]; then
    shard=$SLURM_ARRAY_TASK_ID/$SHARDS
else
    shard=$((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN + 1))/$((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN + 1))
fi
exec "${CORELANE:-corelane}" index --shard "$shard" --cache-dir "$cache" --jobs "${SLURM_CPUS_PER_TASK:-1}" -- "$@"
