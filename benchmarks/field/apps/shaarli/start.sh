#!/bin/bash
# Shaarli, a bookmark keeper: PHP with plain JavaScript and tag suggestions. It fetches no pages. Usage: start.sh ENV DATA PORT
set -e; env=$1 root=$1/root data=$2 port=$3
unpack() {  # Debian's packages go into ENV/root, so that nothing is installed on the system and no service starts.
  mkdir -p "$env/debs/partial"
  apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$env/debs" "$@"
  for deb in "$env"/debs/*.deb; do dpkg -x "$deb" "$root"; done; rm -r "$env/debs"
  find "$root" -type l -lname '/*' | while read -r link; do to=$root$(readlink "$link"); if [ -e "$to" ] || [ -L "$to" ]; then ln -sfn "$to" "$link"; fi; done
  find "$root" -xtype l | while read -r link; do to=$(realpath -m "$link"); if [ -e "${to#"$root"}" ]; then ln -sfn "${to#"$root"}" "$link"; fi; done
}
[ -e "$env/ready" ] || { unpack shaarli php-cli fonts-fork-awesome; touch "$env/ready"; }
mkdir -p "$data"/{data,tmp,cache,pagecache,sessions}; cd "$data"; cp -rL "$root/usr/share/shaarli" site; cd site
sed -i -E -e "s#'/usr/share/shaarli#'$data/site#" -e "s#'/var/(lib|cache)/shaarli#'$data#" index.php init.php application/config/ConfigManager.php
hash=$(printf %s iris-test-pw-1 iris salt | sha1sum | cut -c-40)
cat > "$data/data/config.json.php" <<PHP
<?php /*
{"credentials": {"login": "iris", "salt": "salt", "hash": "$hash"}, "api": {"enabled": true, "secret": "iris-test-key"},
 "general": {"title": "Bookmarks", "timezone": "UTC", "retrieve_description": false}, "security": {"session_protection_disabled": true},
 "updates": {"check_updates": false}, "thumbnails": {"mode": "none"}}
*/ ?>
PHP
export LD_LIBRARY_PATH=$root/usr/lib/$(uname -m)-linux-gnu PHP_CLI_SERVER_WORKERS=3
php=("$root/usr/bin/php8.2" -n -d extension_dir="$root/usr/lib/php/20220829" -d include_path=".:$root/usr/share/php:/usr/share/php" -d display_errors=0 -d log_errors=1)
for name in ctype iconv intl mbstring xml simplexml; do php+=(-d extension=$name); done
exec "${php[@]}" -d allow_url_fopen=0 -d session.save_path="$data/sessions" -S "127.0.0.1:$port"
