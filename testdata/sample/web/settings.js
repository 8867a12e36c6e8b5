const _ = require("lodash");

function loadSettings(overrides) {
  return _.defaults({}, overrides, { origin: "https://shop.example", port: 3000, pageSize: 20 });
}

module.exports = { loadSettings };
