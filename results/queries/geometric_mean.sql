-- Each variant's typical ratio to its baseline, and how many cases that covers.
SELECT machine_name, mode, device, dtype, threads, variant, baseline,
       geomean(ratio) AS geometric_mean, count(*) AS cases, policies
FROM latest
WHERE ratio IS NOT NULL AND NOT is_baseline AND role <> 'control'
GROUP BY machine_id, machine_name, policies, mode, device, dtype, threads, variant, baseline
ORDER BY machine_name, geometric_mean;
