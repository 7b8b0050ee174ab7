#!/bin/sh
# Trunk's last step: lays out the JavaScript module, versions the page's code, and lists the files for offline use.
set -eu
root=$PWD
cd "${TRUNK_STAGING_DIR:?Trunk runs this}"

sed 's/api_bg\.wasm/textonic_bg.wasm/; s/api\.d\.ts/textonic.d.ts/' api.js | cat - "$root/www/load-network.js" >api/textonic.js
mv api_bg.wasm api/textonic_bg.wasm
mv api.d.ts api/textonic.d.ts
rm -f api.js ./*.d.ts

# All code lives in a folder named after the site's content, so a page can never load files of two versions.
version=$(find . -type f | LC_ALL=C sort | xargs cat | cksum | cut -d ' ' -f 1)
mv code "code-$version"
mv app.js app_bg.wasm worker.js worker_bg.wasm "code-$version"
files=$(find . -type f ! -name service-worker.js | LC_ALL=C sort | sed 's/^\.\/\(.*\)/"\1"/' | paste -s -d , -)
sed "s|\"code/|\"code-$version/|g" index.html >page && mv page index.html
sed "s|\"unbuilt\"|\"$version\"|; s|\[\"index.html\"\]|[$files]|" service-worker.js >page && mv page service-worker.js

# After the list of files, as the page fetches the weights only when it needs them.
weights=$root/target/weights/dinov2-small.safetensors
if [ -e "$weights" ]; then
  cp "$weights" api/
else
  echo "This site lacks the network's weights, so it is Fast only. \`make weights\` fetches them." >&2
fi
