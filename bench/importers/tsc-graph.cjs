// Prints the files that the compiler resolves each TypeScript file's imports to, for the files below a directory.
// Usage: node tsc-graph.cjs DIRECTORY COMPILER_OPTIONS, the options being JSON or the name of a tsconfig file.
const path = require("node:path");
const ts = require("typescript");

const [directory, settings] = process.argv.slice(2);
const files = ts.sys.readDirectory(path.resolve(directory), [".ts", ".tsx", ".mts", ".cts"]);
const defaults = { module: "preserve", moduleResolution: "bundler", jsx: "preserve" };
const config = settings.startsWith("{")
  ? { compilerOptions: { ...defaults, ...JSON.parse(settings) } }
  : ts.readConfigFile(settings, ts.sys.readFile).config;
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, path.resolve("."));
const program = ts.createProgram(files, options);
const relative = (/** @type {string} */ file) => path.relative(".", file);

/** @typedef {(visit: (resolution: ts.ResolvedModuleWithFailedLookupLocations) => void, file: ts.SourceFile) => void} Visitor */
// The compiler has this method, but leaves it out of its published types.
const { forEachResolvedModule } = /** @type {{ forEachResolvedModule: Visitor }} */ (/** @type {unknown} */ (program));

/** @type {Record<string, string[]>} */
const graph = {};
for (const file of files) {
  const source = program.getSourceFile(file);
  if (!source) throw new Error(`the compiler did not read ${file}`);
  const targets = source.referencedFiles.map((reference) => path.resolve(path.dirname(file), reference.fileName));
  forEachResolvedModule(({ resolvedModule }) => {
    if (resolvedModule) targets.push(resolvedModule.resolvedFileName);
  }, source);
  graph[relative(file)] = targets.map(relative);
}
console.log(JSON.stringify(graph));
