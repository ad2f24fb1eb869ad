const kept = [];
while (true) kept.push(new Array(1 << 17).fill(1.5));
