#!/bin/bash
# MLflow, a tracker of experiments and models: a React single-page application. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q mlflow==3.18.0; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"
# The built-in assistant gets no programs to run, and no model server to call.
mkdir -p .mlflow/assistant; echo '{"providers": {"ollama": {"base_url": "http://127.0.0.1:'"$3"'/none"}}}' > .mlflow/assistant/config.json
export PATH=$1/bin HOME=$2 MLFLOW_DISABLE_TELEMETRY=true DO_NOT_TRACK=true MLFLOW_MODEL_CATALOG_URI= MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false
exec mlflow server --backend-store-uri "sqlite:///$2/db.sqlite" --workers 1 --host 127.0.0.1 --port "$3"
