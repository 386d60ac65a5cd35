#!/bin/bash
# Fossil's tickets and wiki: one C binary, with plain forms and a wiki editor in JavaScript. Usage: start.sh ENV DATA PORT
set -e; env=$1 root=$1/root
unpack() {  # Debian's packages go into ENV/root, so that nothing is installed on the system and no service starts.
  mkdir -p "$env/debs/partial"
  apt-get install -y -qq --download-only --no-install-recommends -o Dir::Cache::archives="$env/debs" "$@"
  for deb in "$env"/debs/*.deb; do dpkg -x "$deb" "$root"; done; rm -r "$env/debs"
}
[ -e "$env/ready" ] || { unpack fossil; touch "$env/ready"; }
mkdir -p "$2"; cd "$2"; export PATH=$root/usr/bin:$PATH FOSSIL_HOME=$2 USER=iris
export LD_LIBRARY_PATH=$root/lib/$(uname -m)-linux-gnu:$root/usr/lib/$(uname -m)-linux-gnu
fossil init --admin-user iris --project-name Weather repo.fossil
fossil user password iris iris-test-pw-1 -R repo.fossil
for title in "Rain gauge sticks" "Rain gauge sticks in frost" "Clock drifts" "Clock drifts after a restart" "Wind reads zero" "Battery runs flat" \
  "Chart has no legend" "Export is empty" "Export is empty on Sundays"; do
  fossil ticket add title "$title" status Open type Code_Defect severity Minor priority Low resolution Open comment "Seen on the roof." -R repo.fossil
done
for name in Wiring "Wiring outdoors" Calibration "Calibration log" Suppliers "Spare parts" Roadmap; do
  echo "Notes on this subject." | fossil wiki create "$name" --mimetype markdown -R repo.fossil
done
exec fossil server repo.fossil --nojail --port "127.0.0.1:$3"
