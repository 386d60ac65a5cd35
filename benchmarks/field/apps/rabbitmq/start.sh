#!/bin/bash
# RabbitMQ's management console: a single-page application of jQuery, Sammy and EJS that redraws itself every five
# seconds. It accepts no messaging clients. Usage: start.sh ENV DATA PORT
set -e; env=$1 root=$1/root data=$2 port=$3
[ -e "$env/ready" ] || {  # Debian's packages go into ENV/root, so that nothing is installed on the system and no service starts.
  mkdir -p "$env/debs/partial"
  apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$env/debs" -o Debug::NoLocking=1 'rabbitmq-server=3.10.8*'
  for deb in "$env"/debs/*.deb; do dpkg -x "$deb" "$root"; done; rm -r "$env/debs"
  sed -i "s,ROOTDIR=/usr/lib/erlang,ROOTDIR=$root/usr/lib/erlang," "$root/usr/lib/erlang/bin/erl"; touch "$env/ready"
}
mkdir -p "$data"; cd "$data"
read -r mapper node < <(python3 -c 'import socket; print(*[s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in "ab"]])')
echo '[rabbitmq_management].' > plugins
cat > rabbitmq.conf <<CONF
listeners.tcp = none
management.tcp.ip = 127.0.0.1
management.tcp.port = $port
distribution.listener.interface = 127.0.0.1
default_user = iris
default_pass = iris-test-pw-1
CONF
export HOME=$data PATH=$root/usr/lib/erlang/bin:$PATH LD_LIBRARY_PATH=$root/usr/lib/$(uname -m)-linux-gnu
export ERL_EPMD_ADDRESS=127.0.0.1 ERL_EPMD_PORT=$mapper RABBITMQ_DIST_PORT=$node RABBITMQ_NODENAME=office@localhost
export RABBITMQ_CONFIG_FILE=$data/rabbitmq.conf RABBITMQ_ENABLED_PLUGINS_FILE=$data/plugins RABBITMQ_MNESIA_BASE=$data/db RABBITMQ_LOG_BASE=$data/log
export RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS='+S 1 -kernel inet_dist_use_interface {127,0,0,1}'
epmd &  # Erlang's port mapper, started here so that it ends with the server.
until (: < "/dev/tcp/127.0.0.1/$mapper") 2> /dev/null; do kill -0 $!; sleep 0.2; done
exec "$root/usr/lib/rabbitmq/lib/rabbitmq_server-3.10.8/sbin/rabbitmq-server"
