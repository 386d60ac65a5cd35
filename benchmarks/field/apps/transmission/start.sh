#!/bin/bash
# Transmission's web client, for a list of downloads: jQuery UI, with context menus and a list that polls. Every way of
# finding peers is off, so nothing is transferred. Usage: start.sh ENV DATA PORT
set -e; env=$1 root=$1/root data=$2 port=$3
[ -e "$env/ready" ] || {  # Debian's packages go into ENV/root, so that nothing is installed on the system and no service starts.
  mkdir -p "$env/debs/partial"
  apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$env/debs" -o Debug::NoLocking=1 'transmission-daemon=3.00*'
  for deb in "$env"/debs/*.deb; do dpkg -x "$deb" "$root"; done; rm -r "$env/debs"; touch "$env/ready"
}
mkdir -p "$data/downloads"; cd "$data"
peers=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
cat > settings.json <<JSON
{"rpc-bind-address": "127.0.0.1", "rpc-port": $port, "bind-address-ipv4": "127.0.0.1", "bind-address-ipv6": "::1", "peer-port": $peers,
 "dht-enabled": false, "lpd-enabled": false, "pex-enabled": false, "utp-enabled": false, "port-forwarding-enabled": false,
 "blocklist-enabled": false, "scrape-paused-torrents-enabled": false, "download-queue-enabled": false, "download-dir": "$data/downloads"}
JSON
export HOME=$data LD_LIBRARY_PATH=$root/usr/lib/$(uname -m)-linux-gnu TRANSMISSION_WEB_HOME=$root/usr/share/transmission/web
exec "$root/usr/bin/transmission-daemon" --foreground --config-dir "$data"
