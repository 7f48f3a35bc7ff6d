#!/bin/sh
# Installs what check.sh needs, and runs it in namespaces of its own: nothing outside can reach its
# daemons, they can reach nothing, and they end with it however it ends.
set -eu
: "${SOURCE_DIR:?run this through make check-fleet}" "${BUILD_DIR:?}"
tools=${FLEET_TOOLS:-$BUILD_DIR/fleet-tools}

"$SOURCE_DIR/bootstrap" packages iproute2 jq munge slurm-wlm
if [ ! -x "$tools/bin/duckdb" ] || [ ! -x "$tools/bin/spark-sql" ]; then
    command -v micromamba >/dev/null || {
        echo "$0: micromamba is missing; it installs DuckDB and Spark from conda-forge" >&2
        exit 1
    }
    micromamba create -q -y -p "$tools" -c conda-forge duckdb-cli 'pyspark>=4.1'
fi
command -v java >/dev/null || "$SOURCE_DIR/bootstrap" packages default-jre-headless

set -- env SOURCE_DIR="$SOURCE_DIR" BUILD_DIR="$BUILD_DIR" PATH="$tools/bin:$PATH:/usr/sbin" \
    unshare --net --uts --pid --kill-child --mount-proc sh "$SOURCE_DIR/tests/fleet/check.sh"
[ "$(id -u)" -eq 0 ] || set -- sudo "$@"
exec "$@"
