#!/bin/bash
# Nomad's console, for variables and access control: an Ember single-page application. Only the server runs, so no
# workload can start. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { micromamba create -q -y -p "$1" -c conda-forge nomad=1.11.3; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"
read -r rpc serf < <(python3 -c 'import socket; print(*[s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in "ab"]])')
cat > agent.json <<JSON
{
  "name": "office", "data_dir": "$2/state", "bind_addr": "127.0.0.1", "disable_update_check": true, "log_level": "warn",
  "ports": {"http": $3, "rpc": $rpc, "serf": $serf},
  "advertise": {"http": "127.0.0.1", "rpc": "127.0.0.1", "serf": "127.0.0.1"},
  "server": {"enabled": true, "bootstrap_expect": 1},
  "acl": {"enabled": true},
  "consul": {"address": "unix://$2/no-consul", "auto_advertise": false, "server_auto_join": false, "client_auto_join": false}
}
JSON
exec "$1/bin/nomad" agent -config agent.json
