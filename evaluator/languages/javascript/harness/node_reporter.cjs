// A reporter for `node --test`.
const { end, hear } = require('./node_results.cjs');

module.exports = async function* (events) {
  for await (const { type, data } of events) hear(type, data);
  end();
};
