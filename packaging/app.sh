#!/usr/bin/env bash
# Builds and signs bin/Plexus.app for both kinds of Mac. IDENTITY names a Developer ID
# certificate; without one the signature is ad hoc.
set -euo pipefail
cd "$(dirname "$0")/.."
if [[ $(uname) != Darwin ]]; then
  echo "Plexus.app can only be built on a Mac. Here, \"make check-darwin\" checks it." >&2
  exit 1
fi
app=bin/Plexus.app
export MACOSX_DEPLOYMENT_TARGET=13.0

for arch in arm64 amd64; do
  GOARCH=$arch make build OUT="bin/macos/$arch"
done
for program in plexus-app plexus plexus-agent; do
  lipo -create bin/macos/{arm64,amd64}/"$program" -output "bin/macos/$program"
done
packaging/bundle.sh bin/macos "$app"

signing=(--force --options runtime --sign "${IDENTITY:--}")
[[ -z ${IDENTITY:-} ]] || signing+=(--timestamp)
# Under names of their own and with no entitlements, the helpers get neither the app's
# Keychain items nor its permissions.
for helper in plexus plexus-agent; do
  codesign "${signing[@]}" --identifier "local.plexus.helper.$helper" "$app/Contents/Helpers/$helper"
done
codesign "${signing[@]}" --entitlements packaging/Plexus.entitlements "$app"
codesign --verify --strict --deep "$app"
install -m 755 bin/macos/{plexus,plexus-agent} bin/ # for a PATH that has this folder
