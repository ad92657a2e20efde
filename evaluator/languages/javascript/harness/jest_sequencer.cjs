// Leaves out the test files that were not chosen.
const { isLeftOut } = require('./project.cjs');

module.exports = class {
  sort = (tests) => tests.filter((test) => !isLeftOut(test.path));
  cacheResults() {}
};
