#!/bin/bash
# qBittorrent's web interface, for a list of downloads: MooTools, with context menus and dialogs in frames. Every way of
# finding peers is off, so nothing is transferred. Usage: start.sh ENV DATA PORT
set -e; env=$1 root=$1/root data=$2 port=$3
[ -e "$env/ready" ] || {  # Debian's packages go into ENV/root, so that nothing is installed on the system and no service starts.
  mkdir -p "$env/debs/partial"
  apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$env/debs" -o Debug::NoLocking=1 'qbittorrent-nox=4.5.2*'
  for deb in "$env"/debs/*.deb; do dpkg -x "$deb" "$root"; done; rm -r "$env/debs"; touch "$env/ready"
}
mkdir -p "$data/qBittorrent/config"; cd "$data"
peers=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
hash=$(python3 -c 'import base64, hashlib; salt = b"a-test-instance!"; print(*(base64.b64encode(each).decode() for each in (salt, hashlib.pbkdf2_hmac("sha512", b"iris-test-pw-1", salt, 100000))), sep=":")')
cat > qBittorrent/config/qBittorrent.conf <<INI
[LegalNotice]
Accepted=true

[BitTorrent]
Session\\DHTEnabled=false
Session\\LSDEnabled=false
Session\\PeXEnabled=false
Session\\Interface=lo
Session\\InterfaceAddress=127.0.0.1
Session\\Port=$peers
Session\\DefaultSavePath=$data/downloads

[Network]
PortForwardingEnabled=false

[Preferences]
Connection\\ResolvePeerCountries=false
General\\Locale=en
WebUI\\Address=127.0.0.1
WebUI\\Port=$port
WebUI\\UseUPnP=false
WebUI\\Username=iris
WebUI\\Password_PBKDF2="@ByteArray($hash)"
INI
export HOME=$data LD_LIBRARY_PATH=$root/usr/lib/$(uname -m)-linux-gnu
exec "$root/usr/bin/qbittorrent-nox" --profile="$data"
