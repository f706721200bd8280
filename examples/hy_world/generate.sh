#!/bin/sh
# HY-World 1.5 (HY-WorldPlay) on WBench, through its own script. Not run with the real weights.
# Usage: generate.sh DATA OUT [more flags], with HY_ROOT, HY_MODEL and HY_ACTION_CKPT exported.
set -eu
data=$1 out=$2
shift 2
exec worldgauge generate wbench --data "$data" --out "$out" --world command \
  -w cwd="$HY_ROOT" \
  -w run="${HY_LAUNCHER:-torchrun --nproc_per_node=1} hyvideo/generate.py
    --model_path '$HY_MODEL' --action_ckpt '$HY_ACTION_CKPT' --model_type ar
    --resolution 480p --aspect_ratio 16:9 --rewrite false --sr false
    --image_path {image} --prompt={prompt} --pose {poses} --video_length {frames}
    --seed {seed} --output_path {output_dir}" \
  "$@"
