#!/bin/bash
# Consul, a service directory and settings store: an Ember single-page application. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { micromamba create -q -y -p "$1" -c conda-forge consul=1.7.3; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"
python3 - "$3" > agent.json <<'PY'
import json, socket, sys

serf, server = socket.create_server(("127.0.0.1", 0)), socket.create_server(("127.0.0.1", 0))
ports = dict(http=int(sys.argv[1]), serf_lan=serf.getsockname()[1], server=server.getsockname()[1], serf_wan=-1, dns=-1, grpc=-1)
names = "archive billing billing-export calendar canteen intranet mailer payroll payroll-reports storefront".split()
print(json.dumps(dict(node_name="office", ports=ports, disable_update_check=True, log_level="warn", services=[{"name": n} for n in names])))
PY
exec "$1/bin/consul" agent -dev -ui -bind 127.0.0.1 -client 127.0.0.1 -config-file agent.json
