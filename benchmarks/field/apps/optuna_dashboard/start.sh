#!/bin/bash
# Optuna Dashboard, for studies and their trials: a React single-page application with Material UI. Usage: start.sh ENV DATA PORT
# Not 0.21.0, which reports a failure for each study that it deletes.
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q --no-compile optuna-dashboard==0.19.0 optuna==4.5.0 sqlalchemy==2.0.59; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"
"$1/bin/python" - <<'PY'
import optuna

storage = optuna.storages.RDBStorage("sqlite:///studies.db")
for name in "heron heron-2024 goldfinch finch swift swift-pilot wren wren-rerun pricing pricing-north routing rerouting staffing staffing-night stock stock-winter".split():
    study = optuna.create_study(storage=storage, study_name=name, sampler=optuna.samplers.RandomSampler(1))
    study.optimize(lambda trial: trial.suggest_float("x", -5, 5) ** 2, n_trials=3)
PY
exec "$1/bin/optuna-dashboard" --host 127.0.0.1 --port "$3" sqlite:///studies.db
