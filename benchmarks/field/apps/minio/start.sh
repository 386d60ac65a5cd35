#!/bin/bash
# MinIO, a file store, with its console: a React single-page application. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { micromamba create -q -y -p "$1" -c conda-forge minio-server=2025.01.20.14.49.07; touch "$1/ready"; }
mkdir -p "$2/store"; cd "$2"
store=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
export HOME=$2 MINIO_ROOT_USER=iris MINIO_ROOT_PASSWORD=iris-test-pw-1 MINIO_UPDATE=off MINIO_CALLHOME_ENABLE=off MINIO_BROWSER_LOGIN_ANIMATION=off
exec "$1/bin/minio" server store --address "127.0.0.1:$store" --console-address "127.0.0.1:$3"
