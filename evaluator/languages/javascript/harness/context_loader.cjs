// Loads packages into a vm context, as jest does. A warm-up run records their paths, sources and
// compiled code in one file.
const fs = require('fs');
const { createRequire, isBuiltin } = require('module');
const v8 = require('v8');
const vm = require('vm');

// Only a few failures need this, and it takes longer to load than all the rest.
const LATE = 'jest-message-util';
// The packages get these. The context itself has none of them.
const OF_NODE = { process, Buffer, setTimeout, clearTimeout };

module.exports = function contextLoader(context, cacheFile, recording) {
  const cache = recording ? { paths: new Map(), files: new Map() } : v8.deserialize(fs.readFileSync(cacheFile));
  const global = vm.runInContext('globalThis', context);
  const loaded = new Map();
  const scripts = new Map();
  if (recording) {
    process.on('exit', () => {
      for (const [file, script] of scripts) cache.files.get(file).cachedData = script.createCachedData();
      fs.writeFileSync(cacheFile, v8.serialize(cache));
    });
  }

  function load(name, parent) {
    if (isBuiltin(name)) return require(name);
    const key = `${parent} ${name}`;
    if (!cache.paths.has(key)) cache.paths.set(key, createRequire(parent).resolve(name));
    const filename = cache.paths.get(key);
    if (loaded.has(filename)) return loaded.get(filename).exports;
    if (!cache.files.has(filename)) {
      const text = fs.readFileSync(filename, 'utf8');
      const body = filename.endsWith('.json') ? `module.exports = ${text}` : text;
      cache.files.set(filename, { source: `(function (module, exports, require, global, ${Object.keys(OF_NODE)}) {${body}\n})` });
    }
    const { source, cachedData } = cache.files.get(filename);
    const script = new vm.Script(source, { filename, cachedData });
    scripts.set(filename, script);
    const module = { exports: {} };
    loaded.set(filename, module);
    const late = (inner) => new Proxy({}, { get: (_, key) => (key === '__esModule' ? true : load(inner, filename)[key]) });
    const requireInner = (inner) => (inner === LATE ? late(inner) : load(inner, filename));
    script.runInContext(context)(module, module.exports, requireInner, global, ...Object.values(OF_NODE));
    return module.exports;
  }

  return load;
};
