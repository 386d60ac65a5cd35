#!/bin/bash
# Kinto, a store of records, with its console: a React single-page application with forms made from JSON schemas.
# Usage: start.sh ENV DATA PORT
set -e
[ -e "$1/ready" ] || { python3 -m venv "$1"; "$1/bin/pip" install -q --no-compile kinto==23.2.0 pyramid==2.0.2 pyramid_multiauth==1.0.2 'setuptools<80'; touch "$1/ready"; }
mkdir -p "$2"; cd "$2"
cat > kinto.ini <<INI
[server:main]
use = egg:waitress#main
host = 127.0.0.1
port = $3

[app:main]
use = egg:kinto
kinto.storage_backend = kinto.core.storage.memory
kinto.cache_backend = kinto.core.cache.memory
kinto.permission_backend = kinto.core.permission.memory
kinto.includes = kinto.plugins.admin kinto.plugins.accounts kinto.plugins.history
kinto.userid_hmac_secret = only-for-a-test-instance
kinto.experimental_permissions_endpoint = true
kinto.experimental_collection_schema_validation = true
kinto.account_create_principals = system.Everyone
kinto.bucket_create_principals = account:iris
multiauth.policies = account
multiauth.policy.account.use = kinto.plugins.accounts.authentication.AccountsAuthenticationPolicy
INI
exec "$1/bin/kinto" start --ini kinto.ini
