id: longest-calm-stretch
title: Longest calm stretch
difficulty: medium
topics: [two-pointers, queues]
languages: [python, cpp]
time_limit_ms: 2000
memory_limit_mb: 256
prompt: problem.md
tests: private
