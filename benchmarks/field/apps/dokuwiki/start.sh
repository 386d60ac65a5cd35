#!/bin/bash
# DokuWiki: PHP with jQuery, and plain files for a store. Usage: start.sh ENV DATA PORT
set -e; env=$1 root=$1/root data=$2 port=$3
unpack() {  # Debian's packages go into ENV/root, so that nothing is installed on the system and no service starts.
  mkdir -p "$env/debs/partial"
  apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$env/debs" "$@"
  for deb in "$env"/debs/*.deb; do dpkg -x "$deb" "$root"; done; rm -r "$env/debs"
  find "$root" -type l -lname '/*' | while read -r link; do to=$root$(readlink "$link"); if [ -e "$to" ] || [ -L "$to" ]; then ln -sfn "$to" "$link"; fi; done
  find "$root" -xtype l | while read -r link; do to=$(realpath -m "$link"); if [ -e "${to#"$root"}" ]; then ln -sfn "${to#"$root"}" "$link"; fi; done
}
[ -e "$env/ready" ] || { unpack dokuwiki php-cli php-xml php-mbstring; touch "$env/ready"; }
[ ! -d /usr/share/javascript ] || cp -rsn /usr/share/javascript "$root/usr/share" || true
mkdir -p "$data"; cd "$data"; cp -r "$root/etc/dokuwiki" conf; cp -r "$root/var/lib/dokuwiki/data" store; rm conf/*.auth.php
rm -f "$root/usr/share/dokuwiki/.htaccess"; cp -rL "$root/usr/share/dokuwiki" site
grep -rlE "'/(usr/share|etc/dokuwiki)/" site --include='*.php' | xargs sed -i -e "s#'/usr/share/#'$root/usr/share/#" -e "s#'/etc/dokuwiki/#'$data/conf/#"
export LD_LIBRARY_PATH=$root/usr/lib/$(uname -m)-linux-gnu PHP_CLI_SERVER_WORKERS=3
php=("$root/usr/bin/php8.2" -n -d extension_dir="$root/usr/lib/php/20220829" -d include_path=".:$root/usr/share/php" -d display_errors=0 -d log_errors=1)
for name in ctype iconv mbstring xml; do php+=(-d extension=$name); done
cat > conf/local.php <<PHP
<?php
\$conf = ['title' => 'Club wiki', 'savedir' => '$data/store', 'useacl' => 1, 'superuser' => '@admin', 'license' => '',
          'updatecheck' => 0, 'dnslookups' => 0, 'autopasswd' => 0] + \$conf;
PHP
printf '*\t@ALL\t1\n*\t@user\t8\n' > conf/acl.auth.php
echo "iris:$("${php[@]}" -r 'echo password_hash("iris-test-pw-1", PASSWORD_BCRYPT);'):Iris:iris@example.com:admin,user" > conf/users.auth.php
for login in coach coach2 cook keeper keeper2 secretary treasurer treasurer_old; do echo "$login:x:Club $login:$login@example.com:user" >> conf/users.auth.php; done
for name in start boats boats_for_sale regatta regatta_results clubhouse keys fees fees_2022 training winter_training; do
  printf '====== %s ======\n\nWhat members should know.' "${name//_/ }" > "store/pages/$name.txt"
done
"${php[@]}" site/bin/indexer.php -q
exec "${php[@]}" -S "127.0.0.1:$port" -t site
