// Node.js imports this just before a test file of tap's that is an ES module.
import { protectImported } from './tap_guard.cjs';

process.execArgv = process.execArgv.filter((arg) => !arg.includes(import.meta.url));
await protectImported(process.argv[1]);
