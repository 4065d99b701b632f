#!/usr/bin/env bash
# Wraps bin/Plexus.app in a disk image. With IDENTITY it signs the image, and with
# NOTARY_PROFILE, from "xcrun notarytool store-credentials", it has Apple notarize it.
set -euo pipefail
cd "$(dirname "$0")/.."
if [[ -n ${NOTARY_PROFILE:-} && -z ${IDENTITY:-} ]]; then
  echo "Apple notarizes only what a Developer ID has signed, so set IDENTITY too." >&2
  exit 1
fi
image=bin/Plexus-$(cat VERSION).dmg
stage=$(mktemp -d)
trap 'rm -r "$stage"' EXIT

ditto bin/Plexus.app "$stage/Plexus.app"
ln -s /Applications "$stage/Applications"
hdiutil create -ov -volname Plexus -srcfolder "$stage" -format UDZO "$image"
if [[ -n ${IDENTITY:-} ]]; then
  codesign --timestamp --sign "$IDENTITY" "$image"
fi
if [[ -n ${NOTARY_PROFILE:-} ]]; then
  xcrun notarytool submit "$image" --keychain-profile "$NOTARY_PROFILE" --wait
  xcrun stapler staple "$image" # fails unless Apple has accepted it
fi
