#!/bin/bash
# MeshCentral, for managing an office's computers and their users: a single page of plain JavaScript, which talks to
# its server over a WebSocket. Usage: start.sh ENV DATA PORT
set -e; env=$1 data=$2
[ -e "$env/ready" ] || { mkdir -p "$env"; npm install --prefix "$env" --no-audit --no-fund meshcentral@1.1.55 otplib@12.0.1; touch "$env/ready"; }
mkdir -p "$data"/{store,files}; cd "$data"
cat > store/config.json <<JSON
{"settings": {"cert": "127.0.0.1", "WANonly": true, "port": $3, "portBind": "127.0.0.1", "exactPorts": true, "tlsOffload": true,
              "redirPort": 0, "mpsPort": 0, "selfUpdate": false, "noAgentUpdate": 1, "agentTimeStampServer": false,
              "amtScanner": false, "meshScanner": false, "autoBackup": false},
 "domains": {"": {"title": "Office", "newAccounts": false, "myServer": false}}}
JSON
mesh=(node "$env/node_modules/meshcentral/meshcentral.js" --datapath "$data/store" --filespath "$data/files")
"${mesh[@]}" --createaccount iris --pass iris-test-pw-1 --email iris@example.com
"${mesh[@]}" --adminaccount iris
exec "${mesh[@]}"
