-- Variants that are skipped, failing or wrong, and why.
SELECT machine_name, workload, params, mode, variant, status, reason
FROM latest
WHERE status <> 'ok'
ORDER BY status, workload, variant;
