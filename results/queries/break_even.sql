-- How many calls a faster variant needs to repay a slower first call, counting that one.
SELECT v.machine_name, v.workload, v.params, v.variant, v.baseline,
       1 + ceil((v.first_call_ns - b.first_call_ns) / (b.time_ns - v.time_ns)) AS calls
FROM latest v JOIN results b USING (comparison_id)
WHERE b.is_baseline AND v.verdict = 'faster' AND v.first_call_ns > b.first_call_ns
ORDER BY calls DESC;
