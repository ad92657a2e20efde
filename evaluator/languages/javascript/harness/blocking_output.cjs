// Node.js queues what a full pipe won't take: a flood would fill the memory instead of meeting the
// output limit, and process.exit would drop the last lines.
for (const stream of [process.stdout, process.stderr]) stream._handle?.setBlocking(true);
