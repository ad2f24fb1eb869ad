id: merge-bookings
title: Merge bookings
difficulty: easy
topics: [sorting, intervals]
languages: [python, cpp]
time_limit_ms: 2000
memory_limit_mb: 256
prompt: problem.md
tests: private
