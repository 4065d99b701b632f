#!/usr/bin/env bash
# Opens bin/Plexus.app on a Mac with no one at it, and has it check itself. Only
# notifications may be off, since no one is there to allow them.
set -euo pipefail
cd "$(dirname "$0")/.."
plexus=bin/Plexus.app/Contents/Helpers/plexus

open bin/Plexus.app
for _ in {1..60}; do
  "$plexus" status >/dev/null 2>&1 && break
  sleep 1
done
report=$("$plexus" doctor --json || true)
jq . <<<"$report"
jq -e '.checks | any(.name == "Apple APIs") and all(.ok or .name == "Notifications")' <<<"$report"
pkill -TERM -x Plexus
