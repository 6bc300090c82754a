-- Variants that spend over a tenth of their time collecting garbage.
SELECT machine_name, workload, params, variant, allocated_bytes,
       1 - time_without_gc_ns / time_ns AS collection_share
FROM latest
WHERE collection_share > 0.1
ORDER BY collection_share DESC;
