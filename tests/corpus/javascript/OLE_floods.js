const fs = require("fs");
const block = Buffer.alloc(1 << 16, "1");
while (true) fs.writeSync(1, block);
