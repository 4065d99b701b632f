#!/usr/bin/env bash
# bundle.sh PROGRAMS APP lays the three programs in the folder PROGRAMS out as the
# bundle APP. It needs no Mac.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
programs=$1 contents=$2/Contents

rm -rf "$contents"
mkdir -p "$contents"/{MacOS,Helpers,Resources}
# The CLI cannot be in MacOS: to a Mac's disk, plexus and Plexus are one name.
cp "$programs/plexus-app" "$contents/MacOS/Plexus"
cp "$programs/plexus" "$programs/plexus-agent" "$contents/Helpers/"
cp "$root/assets/icons/Plexus.icns" "$contents/Resources/"
sed "s/@VERSION@/$(cat "$root/VERSION")/" "$root/Info.plist" >"$contents/Info.plist"
