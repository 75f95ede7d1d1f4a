// Runs a script in another folder, as `npm test` would: runcode_enter.cjs FOLDER SCRIPT [ARGUMENT]...
"use strict";
const [, folder] = process.argv.splice(1, 2);
process.chdir((process.env.PWD = folder));
import(require("node:url").pathToFileURL(process.argv[1]).href);
