-- Findings on the newest results that no workload has accepted.
SELECT f.workload, f.params, f.variant, f.code, f.message
FROM findings f JOIN latest USING (comparison_id, variant)
WHERE f.accepted IS NULL
ORDER BY f.workload, f.variant;
