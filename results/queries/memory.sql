-- What allocates most. allocated_kind says how it was counted: in total, or the most at once.
SELECT workload, params, variant, allocated_bytes, allocated_kind, peak_memory_bytes
FROM latest
WHERE allocated_bytes > 0
ORDER BY allocated_bytes DESC
LIMIT 20;
