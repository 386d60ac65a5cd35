#!/bin/bash
# Apache Airflow's web server, without its scheduler: a React single-page application (Chakra UI). Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q --no-compile apache-airflow==3.1.3 'sqlalchemy==2.0.*' 'structlog==25.5.*' 'pydantic==2.12.*' apache-airflow-providers-{common-compat==1.8.0,common-io==1.6.4,common-sql==1.28.2,smtp==2.3.1,standard==1.9.1}; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"; echo '{"iris": "iris-test-pw-1"}' > passwords.json
export AIRFLOW_HOME=$2 AIRFLOW__CORE__LOAD_EXAMPLES=False AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS=iris:admin AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE=$2/passwords.json
export AIRFLOW__CORE__FERNET_KEY= AIRFLOW__API_AUTH__JWT_SECRET=only-for-a-test-instance AIRFLOW__API_AUTH__JWT_ISSUER=office
[ -e "$1/airflow.db" ] || { "$1/bin/airflow" db migrate; cp airflow.db "$1/"; }
cp "$1/airflow.db" .
exec "$1/bin/airflow" api-server --apps core --host 127.0.0.1 --port "$3" --workers 1
