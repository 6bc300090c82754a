-- The spread of the slices behind each result of the most recent run.
SELECT workload, params, variant, count(*) AS slices, quantile_cont(time_ns, 0.05) AS p5_ns,
       median(time_ns) AS median_ns, quantile_cont(time_ns, 0.95) AS p95_ns
FROM samples
WHERE kept AND run_id = (SELECT arg_max(run_id, measured_at) FROM results)
GROUP BY comparison_id, workload, params, variant
ORDER BY workload, variant;
