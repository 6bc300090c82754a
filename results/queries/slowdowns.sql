-- Results over 15% slower than the one before. Smaller changes between runs are often drift.
SELECT measured_at, machine_name, workload, params, variant, change, source_changed, git_commit
FROM history
WHERE change > 1.15 AND comparable AND NOT provisional
ORDER BY measured_at DESC;
