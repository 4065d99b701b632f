#!/usr/bin/env bash
# Renders assets/icons from its SVG files. Needs rsvg-convert and png2icns.
set -euo pipefail
cd "$(dirname "$0")/../assets/icons"
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# macOS tints a template icon itself. Elsewhere it must show on any panel.
echo 'svg { color: #7584f7 }' >"$scratch/colour.css"
for state in idle waiting paused trouble; do
  rsvg-convert --width 64 "$state.svg" --output "$state-template.png"
  rsvg-convert --width 64 --stylesheet "$scratch/colour.css" "$state.svg" --output "$state.png"
done
for size in 16 32 128 256 512 1024; do
  rsvg-convert --width "$size" app.svg --output "$scratch/$size.png"
done
cp "$scratch/128.png" app.png
png2icns Plexus.icns "$scratch"/*.png >/dev/null
