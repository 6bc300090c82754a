-- Every result of the most recent run.
SELECT workload, params, variant, status, time_ns, ratio, verdict
FROM results
WHERE run_id = (SELECT arg_max(run_id, measured_at) FROM results)
ORDER BY measured_at, time_ns;
