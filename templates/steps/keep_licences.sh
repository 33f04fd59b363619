# conda keeps a package's licences in its cache, which does not stay. Usage: sh keep_licences.sh CACHE PREFIX
set -eu
for licences in "$1"/pkgs/file/mnt/conda-forge/*/*/info/licenses; do
  package=${licences%/info/licenses}
  if [ -d "$licences" ]; then
    mkdir -p "$2/share/licenses"
    cp -r "$licences" "$2/share/licenses/${package##*/}"
  fi
done
