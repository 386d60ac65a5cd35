#!/bin/bash
# Roundcube webmail: PHP with jQuery and frames, over a mail server that lives in memory. It sends nothing. Usage: start.sh ENV DATA PORT
set -e; env=$1 root=$1/root data=$2 port=$3
unpack() {  # Debian's packages go into ENV/root, so that nothing is installed on the system and no service starts.
  mkdir -p "$env/debs/partial"
  apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$env/debs" "$@"
  for deb in "$env"/debs/*.deb; do dpkg -x "$deb" "$root"; done; rm -r "$env/debs"
  find "$root" -type l -lname '/*' | while read -r link; do to=$root$(readlink "$link"); if [ -e "$to" ] || [ -L "$to" ]; then ln -sfn "$to" "$link"; fi; done
  find "$root" -xtype l | while read -r link; do to=$(realpath -m "$link"); if [ -e "${to#"$root"}" ]; then ln -sfn "${to#"$root"}" "$link"; fi; done
}
[ -e "$env/ready" ] || { unpack roundcube-core roundcube-sqlite3 php-cli; python3 -m venv "$env"; "$env/bin/pip" install -q pymap==0.36.7; touch "$env/ready"; }
mkdir -p "$data/config"; cd "$data"; cp "$root"/etc/roundcube/{defaults.inc,mimetypes}.php config
imap=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'); echo "$imap" > imap-port
"$env/bin/pymap" --host 127.0.0.1 --port "$imap" --no-tls --no-service managesieve dict --demo-user iris --demo-password iris-test-pw-1 &
until (: < "/dev/tcp/127.0.0.1/$imap") 2> /dev/null; do kill -0 $!; sleep 0.2; done
cat > config/config.inc.php <<PHP
<?php
\$config = ['db_dsnw' => 'sqlite:///$data/db.sqlite', 'imap_host' => '127.0.0.1:$imap', 'imap_auth_type' => 'IMAP', 'smtp_host' => '127.0.0.1:$imap',
  'des_key' => 'only-for-a-test-instance', 'plugins' => [], 'log_dir' => '$data', 'temp_dir' => '$data', 'session_lifetime' => 600, 'enable_spellcheck' => false];
PHP
echo "<?php define('INSTALL_PATH', '$root/var/lib/roundcube/');" > paths.php
export LD_LIBRARY_PATH=$root/usr/lib/$(uname -m)-linux-gnu PHP_CLI_SERVER_WORKERS=3 ROUNDCUBE_CONFIG_DIR=$data/config
php=("$root/usr/bin/php8.2" -n -d extension_dir="$root/usr/lib/php/20220829" -d include_path=".:$root/usr/share/php:/usr/share/php" -d display_errors=0 -d log_errors=1)
for name in ctype dom fileinfo iconv intl mbstring pdo pdo_sqlite xml; do php+=(-d extension=$name); done
exec "${php[@]}" -d auto_prepend_file="$data/paths.php" -S "127.0.0.1:$port" -t "$root/var/lib/roundcube"
