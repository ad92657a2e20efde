// Starting jest and Babel is mostly finding, reading and compiling their thousand modules. A
// warm-up run records all three in one file; later runs replay it. Only the read-only packages
// are cached, never an exercise's or a solution's files.
const fs = require('fs');
const Module = require('module');
const path = require('path');
const v8 = require('v8');
const vm = require('vm');

module.exports = function useModuleCache(modules, file, recording) {
  const cache = recording
    ? { resolved: new Map(), sources: new Map(), code: new Map() }
    : v8.deserialize(fs.readFileSync(file));
  const scripts = new Map();
  const isPackage = (name) => name?.startsWith(modules);
  const remembered = (table, key, find) => {
    if (!table.has(key)) table.set(key, find());
    return table.get(key);
  };
  if (recording) {
    process.on('exit', () => {
      for (const [key, script] of scripts) cache.code.set(key, script.createCachedData());
      fs.writeFileSync(file, v8.serialize(cache));
    });
  }

  // jest compiles its own modules again inside each test's context, through vm.Script.
  vm.Script = class extends vm.Script {
    constructor(source, options) {
      const key = `${options?.filename} ${source.length}`;
      const cached = isPackage(options?.filename) && !/\bimport\(/.test(source);
      super(source, cached ? { ...options, cachedData: cache.code.get(key) } : options);
      if (cached && recording) scripts.set(key, this);
    }
  };

  const resolve = Module._resolveFilename;
  Module._resolveFilename = function (request, parent, isMain, options) {
    const find = () => resolve.call(this, request, parent, isMain, options);
    const fixed = !options && isPackage(parent?.filename) && !path.isAbsolute(request);
    return fixed ? remembered(cache.resolved, `${parent.path} ${request}`, find) : find();
  };

  const load = Module._extensions['.js'];
  Module._extensions['.js'] = function (module, filename) {
    const plainSource = () => {
      const text = fs.readFileSync(filename, 'utf8');
      return /\bimport\(|^#!|^(import|export) /m.test(text) ? null : Buffer.from(Module.wrap(text));
    };
    const known = isPackage(filename) && (recording || cache.sources.has(filename));
    const source = known && remembered(cache.sources, filename, plainSource);
    if (!source) return load(module, filename);
    const require = Object.assign((name) => requireFrom(module, name), {
      resolve: (name, options) => Module._resolveFilename(name, module, false, options),
      cache: Module._cache,
      extensions: Module._extensions,
      main: process.mainModule,
    });
    require.resolve.paths = (name) => Module.createRequire(filename).resolve.paths(name);
    const body = new vm.Script(source.toString(), { filename }).runInThisContext();
    body.call(module.exports, module.exports, require, module, filename, module.path);
  };
};

// preset-env loads its seventy plugins up front, and uses a handful for a current node.
function requireFrom(module, name) {
  if (!module.filename.endsWith('/preset-env/lib/available-plugins.js') || !/plugin-(transform|bugfix)/.test(name)) {
    return module.require(name);
  }
  const plugin = (...parameters) => {
    const loaded = module.require(name);
    return (loaded.default ?? loaded)(...parameters);
  };
  return Object.assign(plugin, { default: plugin, __esModule: true });
}
