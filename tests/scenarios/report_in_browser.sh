#!/usr/bin/env bash
# Trains on right-to-left text that is full of markup, under a name with markup, and has headless
# Chromium check the reports and their comparison at two widths. The programs must be on the path.
#
#   report_in_browser.sh [FOLDER]   keeps the pages and their screenshots in FOLDER
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "${1:-$work}"
cd "${1:-$work}"

markup='<img src=x id=injected>'
for _ in {1..8}; do
  printf '%s\n' "hello world !" "good morning $markup" "thanks </script> a lot ." >&3
  printf '%s\n' "שלום עולם !" "صباح الخير $markup" "شكرا </script> جزيلا ." >&4
done 3>text.en 4>text.rtl
onmt-preprocess -train_src text.en -train_tgt text.rtl -valid_src text.en -valid_tgt text.rtl \
  -subword none -save_data data -log_level ERROR
train=(onmt-train -data data -layers 1 -rnn_size 16 -word_vec_size 16 -optim adam -threads 1
  -max_batch_size 4 -report_every 2 -end_epoch 8 -save_every_epochs 0 -overwrite -log_level ERROR)
"${train[@]}" -save_model "run$markup" -learning_rate 0.1 -warmup_steps 50
"${train[@]}" -save_model other -learning_rate 0.03
cp "run${markup}_report.html" report.html
onmt-model report "run$markup" other -output comparison.html
# Make the report of a run that is still going, and of a run that was killed long ago.
sed -E 's/"status":"finished"/"status":"running"/' report.html >running.html
onmt-model report running.html -output alive.html
sed -E 's/data-until="[0-9]+"/data-until="1"/' alive.html >killed.html

# The pages allow no other scripts, so the checks run in a page that frames them.
cat >checks.html <<'HTML'
<!DOCTYPE html>
<body><script>
const frames = [];
for (const src of ["report.html", "comparison.html", "alive.html", "killed.html"])
  for (const width of [360, 1280])
    frames.push(document.body.appendChild(
        Object.assign(document.createElement("iframe"), {src, width, height: 900})));
onload = () => {
  const failures = frames.flatMap(frame => {
    const page = frame.contentDocument;
    const all = selector => [...page.querySelectorAll(selector)];
    const direction = element => frame.contentWindow.getComputedStyle(element).direction;
    return Object.entries({
      "markup is text": all("img").length == 0 && page.body.innerText.includes("run<img src=x") &&
                        all(".sample dd").some(e => e.innerText.includes("</scr" + "ipt>")),
      "the status is true": all(".status").find(e => e.offsetHeight > 0).innerText.startsWith(
          {"alive.html": "Running", "killed.html": "Stopped"}[frame.getAttribute("src")] ?? "Finished"),
      "it fits": page.documentElement.scrollWidth <= page.documentElement.clientWidth,
      "curves are drawn": all(".plot polyline").length >= 6 &&
                          all(".plot polyline").every(e => e.getBoundingClientRect().width > 100),
      "text has its direction": all(".sample dd").slice(0, 2).map(direction).join() == "ltr,rtl",
      "nothing is fetched": all("[src], [href]").length == 0,
      "the data is whole": JSON.parse(page.getElementById("onmt-report").text).version == 1,
    }).filter(([, holds]) => !holds).map(([name]) => `${frame.src} at ${frame.width}: ${name}`);
  });
  document.body.textContent = failures.length ? "FAILED " + failures.join("; ") : "PASSED";
};
</script>
HTML
# Chromium's sandbox does not start as root. It opens only these files, and resolves no host.
browser=(chromium --headless --no-sandbox --disable-gpu --disable-background-networking
  --host-resolver-rules="MAP * ~NOTFOUND" --user-data-dir="$work/profile" --hide-scrollbars)
verdict=$("${browser[@]}" --allow-file-access-from-files --dump-dom checks.html 2>"$work/log")
if [[ $verdict != *"<body>PASSED"* ]]; then
  cat - "$work/log" <<<"$verdict" >&2
  exit 1
fi
if (($#)); then
  for page in report comparison; do
    "${browser[@]}" --screenshot=$page.png --window-size=1280,2000 $page.html
    "${browser[@]}" --screenshot=$page-phone.png --window-size=390,3600 --force-dark-mode \
      --blink-settings=preferredColorScheme=0 $page.html
  done &>"$work/log"
fi
echo "The pages pass in Chromium."
