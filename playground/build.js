// Bundles src/ into the service's package, with the licences of all that the bundle holds.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const OUT = "../service/ptxd_service/web/static";

// A test works this out too, and so notices a bundle that is older than its source.
function sourceDigest() {
  const inFolder = (folder) => readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`);
  const paths = ["build.js", "package-lock.json", ...inFolder("src"), ...inFolder("examples")];
  const digest = createHash("sha256");
  for (const path of paths.filter((each) => statSync(each).isFile() && !each.endsWith(".pyc")).sort()) {
    digest.update(readFileSync(path, "utf8").replaceAll("\r\n", "\n"));
  }
  return digest.digest("hex");
}

function licenceOf(name) {
  const folder = `node_modules/${name}`;
  const { version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((each) => /^licen[sc]e/i.test(each));
  return `${name} ${version}\n\n${readFileSync(`${folder}/${file}`, "utf8").trim()}\n`;
}

const { metafile } = await build({
  entryPoints: { playground: "src/main.tsx" },
  outdir: OUT,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  loader: { ".py": "text" },
  legalComments: "none",
  metafile: true,
  banner: { js: `// Built by \`make playground\` from source ${sourceDigest()}. See LICENSES.txt.` },
});

const packages = Object.keys(metafile.inputs).map(
  (path) => path.match(/^node_modules\/((@.+?\/)?.+?)\//)?.[1],
);
// The layout library's own bundle holds this one.
const names = [...new Set([...packages.filter(Boolean), "@dagrejs/graphlib"])].sort();
writeFileSync(`${OUT}/LICENSES.txt`, names.map(licenceOf).join(`\n${"-".repeat(80)}\n\n`));
