#!/bin/bash
# Request Tracker, a help desk: Perl, with jQuery, Bootstrap and CKEditor. It sends no mail. Usage: start.sh ENV DATA PORT
set -e; here=$(dirname "$(realpath "$0")") env=$1 root=$1/root data=$2 port=$3
unpack() {  # Debian's packages go into ENV/root, so that nothing is installed on the system and no service starts.
  mkdir -p "$env/debs/partial"
  apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$env/debs" -o Debug::NoLocking=1 "$@"
  for deb in "$env"/debs/*.deb; do dpkg -x "$deb" "$root"; done; rm -r "$env/debs"
  find "$root" -type l -lname '/*' | while read -r link; do to=$root$(readlink "$link"); if [ -e "$to" ] || [ -L "$to" ]; then ln -sfn "$to" "$link"; fi; done
  find "$root" -xtype l | while read -r link; do to=$(realpath -m "$link"); if [ -e "${to#"$root"}" ]; then ln -sfn "${to#"$root"}" "$link"; fi; done
  touch "$env/ready"
}
[ -e "$env/ready" ] || unpack 'request-tracker5=5.0.3*' rt5-db-sqlite rt5-standalone
rt=$root/usr/share/request-tracker5 arch=$(uname -m)-linux-gnu
sed -i -E "s#'/usr/share/#'$root/usr/share/#; s#'/(etc|var/lib|var/cache)/request-tracker5#\$ENV{RT_DATA} . '#" "$rt/lib/RT/Generated.pm"
export RT_DATA=$data LD_LIBRARY_PATH=$root/usr/lib/$arch PERL5LIB=$rt/lib:$root/usr/share/perl5:$root/usr/lib/$arch/perl5/5.36
mkdir -p "$data"/{mason_data,session_data}; cd "$data"
cat > RT_SiteConfig.pm <<PERL
Set(\$rtname, 'Office'); Set(\$Organization, 'example.com'); Set(\$Timezone, 'UTC');
Set(\$WebDomain, '127.0.0.1'); Set(\$WebPort, $port); Set(\$WebPath, '');
Set(\$DatabaseType, 'SQLite'); Set(\$DatabaseName, '$data/db.sqlite');
Set(\$MailCommand, 'mbox'); Set(\$LogToSyslog, undef); Set(\$LogToSTDERR, 'error');
Set(%GnuPG, Enable => 0); Set(%SMIME, Enable => 0);
1;
PERL
[ -e "$env/db.sqlite" ] || { perl "$root/usr/sbin/rt-setup-database-5" --action init --skip-create; perl "$here/seed.pl"; cp db.sqlite "$env/"; }
cp "$env/db.sqlite" .
cat > app.psgi <<'PERL'
use RT; RT->LoadConfig; RT->Init(Heavy => 1);
require RT::Interface::Web::Handler; RT::Interface::Web::Handler->PSGIApp;
PERL
exec perl "$root/usr/bin/plackup" -E deployment -s Starlet --max-workers 3 --max-reqs-per-child 10000 --listen "127.0.0.1:$port" app.psgi
