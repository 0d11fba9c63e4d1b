#!/usr/bin/env python3
"""Precision and recall of `gateguard facts` importers on published packages, against each language's own tool.

Usage: measure.py GATEGUARD WORK_DIR [PACKAGE...]
Needs npm, pip, go, cargo and gcc, and downloads the packages into WORK_DIR.
An edge is a pair (importing file, imported file) inside one package.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

Edges = set[tuple[str, str]]
HERE = Path(__file__).resolve().parent


@dataclass
class Truth:
    root: Path
    files: set[str]
    edges: Edges


def run(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> str:
    environment = {**os.environ, **(env or {})}
    return subprocess.run(
        command, cwd=cwd, env=environment, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def from_graph(root: Path, graph: dict[str, list[str]]) -> Truth:
    edges = {(source, target) for source, targets in graph.items() for target in targets if target in graph}
    return Truth(root, set(graph), {(source, target) for source, target in edges if source != target})


def pip_install(work: Path, target: Path, *arguments: str) -> None:
    quiet = ("--quiet", "--disable-pip-version-check", "--root-user-action=ignore", "--no-compile")
    if not target.exists():
        run(sys.executable, "-m", "pip", "install", *quiet, "--target", target, *arguments, cwd=work)


def tsc(work: Path, root: Path, sources: str, settings: str) -> Truth:
    run("npm", "install", "--silent", "--ignore-scripts", "--prefix", work, "typescript@5.9.3", cwd=work)
    modules = {"NODE_PATH": str(work / "node_modules")}
    return from_graph(
        root, json.loads(run("node", HERE / "tsc-graph.cjs", sources, settings, cwd=root, env=modules))
    )


def typescript(work: Path, package: str, settings: str = "{}") -> Truth:
    archive = run("npm", "pack", "--silent", package, cwd=work).strip()
    run("tar", "xzf", archive, cwd=work)
    return tsc(work, work / "package", "src", settings)


def airflow_ui(work: Path) -> Truth:
    """An application, which unlike most libraries imports through `paths` aliases."""
    pip_install(work, work / "package", "--no-deps", "apache-airflow-core==3.1.0")
    return tsc(work, work / "package/airflow/ui", ".", "tsconfig.app.json")


GRIMP = """
import grimp, json, pathlib, sys
graph = grimp.build_graph(sys.argv[1], cache_dir=None)
def file(module):
    path = module.replace(".", "/")
    return f"{path}/__init__.py" if pathlib.Path(path).is_dir() else f"{path}.py"
print(json.dumps({file(m): [file(i) for i in graph.find_modules_directly_imported_by(m)] for m in graph.modules}))
"""


def python(work: Path, package: str, version: str) -> Truth:
    root, tools = work / "package", work / "tools"
    pip_install(work, tools, "grimp==3.13")
    pip_install(work, root, "--no-deps", f"{package}=={version}")
    graph = run(sys.executable, "-B", "-c", GRIMP, package, cwd=root, env={"PYTHONPATH": str(tools)})
    return from_graph(root, json.loads(graph))


def go(work: Path, directory: str) -> Truth:
    """A module that ships with Go. `go list` names packages, so each file is asked about on its own."""
    root = Path(run("go", "env", "GOROOT", cwd=work).strip(), directory)

    def listed(template: str, *patterns: str) -> list[str]:
        return run("go", "list", "-e", "-f", template, *patterns, cwd=root).split()

    own = listed("{{range .GoFiles}}{{$.ImportPath}}={{$.Dir}}/{{.}} {{end}}", "./...")
    packages: dict[str, list[str]] = {}
    for entry in own:
        name, file = entry.split("=")
        packages.setdefault(name, []).append(os.path.relpath(file, root))
    graph = {
        file: [target for name in listed('{{join .Imports " "}}', file) for target in packages.get(name, [])]
        for files in packages.values()
        for file in files
    }
    return from_graph(shutil.copytree(root, work / "package", dirs_exist_ok=True), graph)


def c(work: Path, crate: str, version: str, directory: str, include_path: str) -> Truth:
    """A C library as a crate ships it. Every `#include` counts, whatever `#if` it is under; gcc resolves it."""
    (work / "lib.rs").touch()
    manifest = f'[package]\nname = "fetch"\n[lib]\npath = "lib.rs"\n[dependencies]\n{crate} = "={version}"\n[workspace]\n'
    (work / "Cargo.toml").write_text(manifest)
    run("cargo", "vendor", "--quiet", "--respect-source-config", cwd=work)
    root = work / "vendor" / crate / directory
    flags = [f"-I{folder}" for folder in include_path.split()]

    def gcc(*arguments: str, text: str = "") -> subprocess.CompletedProcess[str]:
        command = ["gcc", "-xc", *arguments]
        return subprocess.run(
            command, cwd=root, input=text, capture_output=True, text=True, errors="replace", check=False
        )

    @cache
    def resolve(folder: str, directive: str) -> str:
        trace = gcc("-MM", "-MG", "-H", "-iquote", folder, *flags, "-", text=directive).stderr
        first = re.search(r"^\. (.*)", trace, re.MULTILINE)
        return os.path.normpath(first[1]) if first else ""

    def includes(file: str) -> list[str]:
        uncommented = gcc("-fpreprocessed", "-dD", "-E", file).stdout
        directives = re.findall(r'^\s*#\s*include\s*([<"].*?[>"])', uncommented, re.MULTILINE)
        return [resolve(os.path.dirname(file) or ".", f"#include {name}\n") for name in directives]

    files = [str(file.relative_to(root)) for file in root.rglob("*.[ch]")]
    return from_graph(root, {file: includes(file) for file in files})


LIBGIT2_PATH = "include src/libgit2 src/util deps/llhttp deps/pcre deps/xdiff deps/zlib deps/ntlmclient"
PACKAGES: dict[str, Callable[[Path], Truth]] = {
    "rxjs": lambda work: typescript(work, "rxjs@7.8.2"),
    "zod": lambda work: typescript(work, "zod@4.1.12", '{"customConditions": ["@zod/source"]}'),
    "trpc": lambda work: typescript(work, "@trpc/server@11.6.0"),
    "airflow-ui": airflow_ui,
    "django": lambda work: python(work, "django", "5.2.7"),
    "rich": lambda work: python(work, "rich", "14.2.0"),
    "scrapy": lambda work: python(work, "scrapy", "2.13.3"),
    "go-cmd": lambda work: go(work, "src/cmd"),
    "libgit2": lambda work: c(work, "libgit2-sys", "0.18.2", "libgit2", LIBGIT2_PATH),
    "curl": lambda work: c(work, "curl-sys", "0.4.83", "curl", "include lib src lib/curlx"),
}


def reported(gateguard: Path, truth: Truth, state: Path) -> Edges:
    edges: Edges = set()
    for target in sorted(truth.files):
        facts = json.loads(
            run(gateguard, "facts", target, "--json", cwd=truth.root, env={"GATEGUARD_STATE_DIR": str(state)})
        )
        edges |= {(found["path"], target) for found in facts["importers"] if found["path"] in truth.files}
    return edges


def main() -> None:
    gateguard, work = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
    print("| Package | Files | Edges | Precision | Recall |\n|---|---|---|---|---|")
    for name in sys.argv[3:] or PACKAGES:
        folder = work / name
        folder.mkdir(parents=True, exist_ok=True)
        truth = PACKAGES[name](folder)
        run("git", "init", "--quiet", cwd=truth.root)
        found = reported(gateguard, truth, folder / "state")
        right = len(found & truth.edges)
        print(
            f"| {name} | {len(truth.files)} | {len(truth.edges)} | {right / len(found):.2%} | {right / len(truth.edges):.2%} |",
            flush=True,
        )
        differences = {"extra": sorted(found - truth.edges), "missed": sorted(truth.edges - found)}
        (folder / "differences.json").write_text(json.dumps(differences, indent=1))


if __name__ == "__main__":
    main()
