#!/usr/bin/env bash
# Usage: hack/build.sh binaries|images|release-images PROGRAM...
#   binaries        bin/PROGRAM, for this machine
#   images          bin/images/PROGRAM.tar, for this machine's architecture, from the everyday build cache
#   release-images  dist/images/PROGRAM.tar, for amd64 and arm64, reproducible
set -euo pipefail
source "$(dirname "$0")/lib.sh"
cd "$REPO"

# executables PROGRAM prints what the program is shipped as, its entrypoint first.
executables() {
  echo "$1"
  [[ $1 != scanner ]] || echo scanner-front
}

# build_into FOLDER PROGRAM [GO FLAG...]
build_into() {
  local folder=$1 program=$2 executable
  shift 2
  for executable in $(executables "$program"); do
    build_program "$executable" "$folder/$executable" "$@"
  done
}

# image PROGRAM FOLDER ARCHITECTURES [GO FLAG...]
image() {
  local program=$1 folder=$2 architectures=$3 arch executable binaries=()
  shift 3
  say "Building $(image_name "$program") for $architectures"
  for arch in $architectures; do
    GOOS=linux GOARCH=$arch build_into "$folder/linux-$arch" "$program" "$@"
    for executable in $(executables "$program"); do
      binaries+=("$arch=$folder/linux-$arch/$executable")
    done
  done
  go run ./hack/image -name "$(image_name "$program")" -output "$folder/images/$program.tar" "${binaries[@]}"
}

what=${1:?say what to build: binaries, images or release-images}
shift
for program; do
  case $what in
    binaries) build_into bin "$program" ;;
    images) image "$program" bin "$(go env GOHOSTARCH)" ;;
    release-images) image "$program" dist "amd64 arm64" -trimpath ;;
    *) die "cannot build \"$what\": say binaries, images or release-images" ;;
  esac
done
