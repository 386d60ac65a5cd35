#!/bin/bash
# GNS3, for a classroom's network diagrams and their users: an Angular Material single-page application.
# Usage: start.sh ENV DATA PORT
set -e
if [ ! -e "$1/ready" ]; then
  python3 -m venv "$1"; "$1/bin/pip" install -q --no-compile gns3-server==3.0.5
  # No crash reports and no visitor statistics.
  "$1/bin/pip" uninstall -q -y sentry-sdk
  sed -i 's|https://www.googletagmanager.com/gtag/js[^"]*|data:,|' "$1"/lib/python*/site-packages/gns3server/static/web-ui/index.html
  touch "$1/ready"
fi
mkdir -p "$2"; cd "$2"; export HOME=$2 XDG_CONFIG_HOME=$2/config XDG_DATA_HOME=$2/share
cat > gns3_server.conf <<INI
[Controller]
jwt_secret_key = only-for-a-test-instance
default_admin_username = iris
default_admin_password = iris-test-pw-1
[Server]
host = 127.0.0.1
port = $3
report_errors = False
install_builtin_appliances = False
auto_discover_images = False
INI
exec "$1/bin/gns3server" --config "$2/gns3_server.conf"
