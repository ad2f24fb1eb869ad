id: fair-split
title: Fair split
difficulty: medium
topics: [dynamic-programming]
languages: [python, cpp]
time_limit_ms: 2000
memory_limit_mb: 256
prompt: problem.md
tests: private
checker: checker.py
