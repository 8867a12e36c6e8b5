// Answers the questions of differential_test.go with the semver module of the npm named in the argument.
const semver = require("node:module").createRequire(process.argv[2])("semver");

function answer(line) {
  const [kind, a, b] = line.split("\t");
  try {
    return kind === "order" ? semver.compare(a, b) : new semver.Range(a).test(b);
  } catch {
    return "invalid";
  }
}

const lines = require("node:fs").readFileSync(0, "utf8").split("\n").slice(0, -1);
console.log(lines.map(answer).join("\n"));
