// Takes the place of jest's reporters: circus.cjs writes the results.
module.exports = class {};
