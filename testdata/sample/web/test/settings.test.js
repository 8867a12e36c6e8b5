const assert = require("node:assert");
const minimist = require("minimist");
const { loadSettings } = require("../settings");

const settings = loadSettings(minimist(["--port", "8080"]));
assert.equal(settings.port, 8080);
assert.equal(settings.pageSize, 20);
