#!/bin/bash
# Node-RED, an editor of automations: an SVG canvas with jQuery UI's trays, which stores nothing until "Deploy".
# Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { npm install --prefix "$1" --no-audit --no-fund --ignore-scripts node-red@4.1.0; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"
cat > settings.js <<JS
module.exports = {
  uiHost: "127.0.0.1", uiPort: $3, flowFile: "flows.json", credentialSecret: false,
  telemetry: { enabled: false, updateNotification: false },
  externalModules: { autoInstall: false, palette: { allowInstall: false }, modules: { allowInstall: false } },
  editorTheme: { tours: false, palette: { catalogues: [] } },
};
JS
exec node "$1/node_modules/node-red/red.js" --userDir "$2" --settings "$2/settings.js" --no-telemetry
