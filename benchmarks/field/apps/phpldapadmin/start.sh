#!/bin/bash
# phpLDAPadmin, for a staff directory in OpenLDAP: PHP with a tree and forms loaded in place by its own JavaScript.
# Usage: start.sh ENV DATA PORT
set -e; env=$1 root=$1/root data=$2 port=$3
unpack() {  # Debian's packages go into ENV/root, so that nothing is installed on the system and no service starts.
  mkdir -p "$env/debs/partial"
  apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$env/debs" -o Debug::NoLocking=1 "$@"
  for deb in "$env"/debs/*.deb; do dpkg -x "$deb" "$root"; done; rm -r "$env/debs"
  find "$root" -type l -lname '/*' | while read -r link; do to=$root$(readlink "$link"); if [ -e "$to" ] || [ -L "$to" ]; then ln -sfn "$to" "$link"; fi; done
  find "$root" -xtype l | while read -r link; do to=$(realpath -m "$link"); if [ -e "${to#"$root"}" ]; then ln -sfn "${to#"$root"}" "$link"; fi; done
  touch "$env/ready"
}
[ -e "$env/ready" ] || unpack 'phpldapadmin=1.2.6.3*' php-cli slapd ldap-utils
mkdir -p "$data"/{db,tmp}; cd "$data"; site=$root/usr/share/phpldapadmin socket=ldapi://${data//\//%2F}%2Fldap.sock
export LD_LIBRARY_PATH=$root/usr/lib/$(uname -m)-linux-gnu PHP_CLI_SERVER_WORKERS=3 PLA_CONFIG=$data/config.php
for name in core cosine nis inetorgperson; do echo "include $root/etc/ldap/schema/$name.schema"; done > slapd.conf
cat >> slapd.conf <<CONF
modulepath $root/usr/lib/ldap
moduleload back_mdb
database mdb
directory $data/db
suffix dc=example,dc=com
rootdn cn=iris,dc=example,dc=com
rootpw iris-test-pw-1
CONF
"$root/usr/sbin/slapd" -d 0 -f slapd.conf -h "$socket" &
until [ -S ldap.sock ]; do kill -0 $!; sleep 0.2; done
cat > config.php <<PHP
<?php
\$config->custom->appearance['hide_template_warning'] = true;
\$servers = new Datastore();
\$servers->newServer('ldap_pla');
\$servers->setValue('server', 'name', 'Office');
\$servers->setValue('server', 'host', '$socket');
\$servers->setValue('server', 'port', 0);
\$servers->setValue('server', 'base', ['dc=example,dc=com']);
\$servers->setValue('login', 'auth_type', 'session');
PHP
rm -f "$site/config/config.php"; echo "<?php require getenv('PLA_CONFIG');" > "$site/config/config.php"
php=("$root/usr/bin/php8.2" -n -d extension_dir="$root/usr/lib/php/20220829" -d display_errors=0 -d date.timezone=UTC)
php+=(-d session.save_path="$data/tmp" -d session.gc_maxlifetime=36000 -d allow_url_fopen=0)
for name in ctype gettext iconv ldap xml; do php+=(-d extension=$name); done
exec "${php[@]}" -S "127.0.0.1:$port" -t "$site/htdocs"
