#!/bin/sh
# build.sh DIRECTORY: builds the fuzzer there with clang, the sanitizers, and no belief in checksums.
set -eu

source=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$1"
cd "$1"
[ -f Makefile ] ||
    "$source/configure" -q --enable-sanitizers --disable-shared --enable-static CC=clang \
        CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' \
        CPPFLAGS=-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
make -s tbtool tests/fuzz/fuzzer tests/fuzz/replay tests/fuzz/loose-tb
