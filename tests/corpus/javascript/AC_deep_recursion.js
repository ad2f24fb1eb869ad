const [a, b] = require("fs").readFileSync(0, "utf8").trim().split(/\s+/).map(Number);
const add = (depth) => (depth ? add(depth - 1) : a + b);
console.log(add(100000));
