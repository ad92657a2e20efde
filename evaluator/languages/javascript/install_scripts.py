"""Runs npm packages' install scripts, in a sandbox."""

import shutil
from pathlib import Path

from evaluator.languages.javascript.manifests import read_package
from evaluator.toolchains import BuildEnvironment
from evaluator.toolchains.cache import make_writable


def run_scripts(environment: BuildEnvironment, folder: Path, node: Path) -> None:
    """Many only download a browser or print an appeal, so one that fails stops nothing."""
    tops = ("node_modules", "node_modules/.pnpm/*/node_modules")
    patterns = (f"{top}/{name}/package.json" for top in tops for name in ("*", "@*/*"))
    for manifest in {path.resolve() for pattern in patterns for path in folder.glob(pattern)}:
        package, text = manifest.parent, manifest.read_text("utf-8", "replace")
        native = (package / "binding.gyp").exists()
        if "node_modules" not in package.parts or not (native or 'install"' in text):
            continue
        scripts = {"install": "node-gyp rebuild"} if native else {}
        scripts |= read_package(text).get("scripts", {})
        if not (
            steps := [scripts[s] for s in ("preinstall", "install", "postinstall") if s in scripts]
        ):
            continue
        # Its files may be hard links into pnpm's store, which a script must not change.
        original = package.rename(package.with_name(".original"))
        shutil.copytree(original, package, symlinks=True)
        shutil.rmtree(original)
        make_writable(package)
        tools = (f"{node}/lib/node_modules/npm/node_modules", folder / "node_modules")
        path = f"{tools[0]}/@npmcli/run-script/lib/node-gyp-bin:{tools[1]}/.bin"
        env = {
            "npm_config_nodedir": str(node),
            "npm_config_node_gyp": f"{tools[0]}/node-gyp/bin/node-gyp.js",
        }
        with environment.build_sandbox(folder) as sandbox:
            for step in steps:
                sandbox.run(
                    "sh",
                    "-c",
                    'cd "$1" && PATH="$2:$PATH" sh -c "$3"',
                    "sh",
                    package,
                    path,
                    step,
                    env=env,
                )
