#!/bin/bash
# JupyterHub's administration of users and groups: a React single-page application, and a jQuery page for tokens. It
# starts no notebooks. Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q --no-compile jupyterhub==6.1.1 configurable-http-proxy==0.4.0; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"; export PATH=$1/bin:$PATH
read -r hub routes < <(python3 -c 'import socket; print(*[s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in "ab"]])')
cat > jupyterhub_config.py <<PY
c.JupyterHub.bind_url = "http://127.0.0.1:$3"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:$hub"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:$routes"
c.ConfigurableHTTPProxy.should_start = False
c.JupyterHub.authenticator_class = "dummy"
c.DummyAuthenticator.password = "iris-test-pw-1"
c.Authenticator.admin_users = {"iris"}
c.JupyterHub.default_url = "/hub/home"
names = "eva.lund eva.lundberg omar.said omar.saidi jo.park jo.parker li.marsh li.marshall ann.berg ann.bergman tom.reed tom.reeder".split()
c.Authenticator.allowed_users = set(names)
c.JupyterHub.load_groups = {name: {"users": ["tom.reeder"]} for name in ("finance", "finance-audit", "research", "research-guests", "sales", "support")}
PY
export CONFIGPROXY_AUTH_TOKEN=only-for-a-test-instance
configurable-http-proxy --ip 127.0.0.1 --port "$3" --api-ip 127.0.0.1 --api-port "$routes" &
until (: < "/dev/tcp/127.0.0.1/$routes") 2> /dev/null; do kill -0 $!; sleep 0.2; done
exec jupyterhub
